#include "train/forecasting.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/hash.h"
#include "gate/foresight.h"
#include "model/forecast.h"
#include "numeric/summary.h"
#include "train/forecast_prior.h"
#include "train/preprocess.h"
#include "train/two_part.h"

namespace segue {
namespace {

constexpr double kExamples = 16'000;
// What a window counts for, beside the one after it.
constexpr double kDecay = 0.9;
constexpr size_t kFewestExamples = 100;
constexpr size_t kScalingSample = 1000;
constexpr size_t kCheckSample = 4000;

// What the prior counts for beside the examples. A short history cannot show what long silences mean, and what it does
// show stops being true as customers age, so the prior's weight falls with the history's length in days.
constexpr double kLeastTrust = 0.004;
double TrustAt(double days) { return 0.2 * std::pow(60 / (days + 10), 3); }
// The prior gives way all the same if that leaves no more than this share of the error.
constexpr double kPriorRefuted = 0.97;

// These correct the prior. Totals and tenure are left out: they grow past the range seen, and the rates say as much.
constexpr auto kInputs = std::to_array<Measure>({kRecencyDays, kActiveDays, kAvgSpending, kFreq30d, kFreq90d, kSpend90d,
                                                 kAvgGapDays, kVisitRate, kActiveRate, kOverdue, kRefundRate,
                                                 kUniqueServices, kCancelRate, kNoShowRate, kAvgLeadDays});

struct Window {
  std::vector<Features> customers;
  std::vector<float> outcomes;
  double importance = 0;
};

// Newest first, each with its share of the examples.
std::vector<Window> Gather(History snapshots, Outcome outcome) {
  std::vector<Window> windows;
  double importance = 1;
  const double total = (1 - std::pow(kDecay, snapshots.size())) / (1 - kDecay);
  const Duration usual = snapshots.front()->end - snapshots.front()->start;
  for (auto snapshot = snapshots.rbegin(); snapshot != snapshots.rend(); ++snapshot) {
    // A refit's snapshot may cover only the start of a window.
    if (2 * ((*snapshot)->end - (*snapshot)->start) < usual) continue;
    Window window{.importance = importance};
    const auto wanted = static_cast<size_t>(std::ceil(kExamples * importance / total));
    window.customers.reserve(std::min(wanted, (*snapshot)->rows.size()));
    for (const SnapshotRow& row : (*snapshot)->rows) {
      if (window.outcomes.size() == wanted) break;
      if (const std::optional<float> value = OutcomeOf(row, outcome)) {
        window.customers.push_back(row.before);
        window.outcomes.push_back(*value);
      }
    }
    if (window.outcomes.empty()) continue;
    windows.push_back(std::move(window));
    importance *= kDecay;
  }
  return windows;
}

std::vector<Features> ScalingSample(std::span<const Window> windows, size_t examples) {
  std::vector<Features> sample;
  for (const Window& window : windows) {
    const size_t count = std::min(window.customers.size(), 1 + window.customers.size() * kScalingSample / examples);
    sample.insert(sample.end(), window.customers.begin(), window.customers.begin() + static_cast<ptrdiff_t>(count));
  }
  return sample;
}

// The squared correlation of forecast and outcome within the latest windows.
double Explained(const v1::Forecast& proto, std::span<const Window> windows) {
  const absl::StatusOr<Forecast> forecast = Forecast::FromProto(proto);
  if (!forecast.ok()) return 0;
  double covariance = 0, forecast_variance = 0, outcome_variance = 0;
  size_t checked = 0;
  for (const Window& window : windows) {
    const size_t count = std::min(window.outcomes.size(), kCheckSample - checked);
    std::vector<double> expected(count);
    ForEachTile(std::span(window.customers).first(count), [&](size_t first, const PointBlocks& measures) {
      std::ranges::copy(forecast->Coordinates(measures), &expected[first]);
    });
    const std::vector<double> actual(window.outcomes.begin(), window.outcomes.begin() + static_cast<ptrdiff_t>(count));
    const double mean_expected = Mean(expected), mean_actual = Mean(actual);
    for (size_t row = 0; row < count; ++row) {
      covariance += (expected[row] - mean_expected) * (actual[row] - mean_actual);
      forecast_variance += (expected[row] - mean_expected) * (expected[row] - mean_expected);
      outcome_variance += (actual[row] - mean_actual) * (actual[row] - mean_actual);
    }
    checked += count;
  }
  if (covariance <= 0) return 0;
  const double by_chance = static_cast<double>(proto.chance_size()) / static_cast<double>(checked);
  return covariance * covariance / (forecast_variance * outcome_variance) - by_chance;
}

}  // namespace

std::optional<FittedForecast> FitForecast(History snapshots, const TrainOptions& options, uint64_t seed) {
  const Outcome outcome = OutcomeFor(*snapshots.back(), options.outcome);
  const std::vector<Window> windows = Gather(snapshots, outcome);
  size_t examples = 0;
  for (const Window& window : windows) examples += window.outcomes.size();
  if (examples < kFewestExamples) return std::nullopt;

  FittedForecast fitted;
  v1::Forecast& forecast = fitted.forecast;
  forecast.set_outcome(std::string(OutcomeName(outcome)));
  forecast.set_scale(1);
  const std::vector<Features> sample = ScalingSample(windows, examples);
  *forecast.mutable_axes() = FitAxes(sample, kPriorInputs, Scaling::kOpenLog);
  forecast.mutable_axes()->MergeFrom(FitAxes(sample, kInputs, Scaling::kBoundedLog));
  std::vector<Cohort> cohorts;
  for (const Window& window : windows) {
    const double thinned =
        static_cast<double>(windows[0].outcomes.size()) / static_cast<double>(window.outcomes.size());
    cohorts.push_back({TrainingPoints(forecast.axes(), window.customers, options.noise, MixHash(seed, cohorts.size())),
                       window.outcomes, std::min(1.0, window.importance * thinned)});
  }
  const TwoPartFit prior =
      ForecastPrior(forecast.axes(), outcome, Days(snapshots.front()->end - snapshots.front()->start));
  const auto learn = [&](double trust) {
    const TwoPartFit fit = FitTwoPart(cohorts, prior, trust);
    forecast.mutable_chance()->Assign(fit.chance.begin(), fit.chance.end());
    forecast.mutable_size()->Assign(fit.size.begin(), fit.size.end());
    fitted.work += fit.work;
    fitted.explained = Explained(forecast, windows);
  };
  learn(kLeastTrust);
  const auto tenure = [](const Features& customer) { return customer[kTenureDays]; };
  const double trust = TrustAt(tenure(std::ranges::max(sample, {}, tenure)));
  if (trust > 2 * kLeastTrust && outcome != Outcome::kNoShows) {
    const FittedForecast free = fitted;
    learn(trust);
    if (1 - free.explained < kPriorRefuted * (1 - fitted.explained)) fitted = free;
  }
  if (fitted.explained < kSmallestSignal) return std::nullopt;
  return fitted;
}

}  // namespace segue
