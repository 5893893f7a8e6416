#include "train/change.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "numeric/drift.h"
#include "numeric/summary.h"
#include "train/algorithms.h"

namespace segue {
namespace {

// Until the history is this long, recency, gaps and 90-day counts drift in the steadiest of populations.
constexpr double kFillingDays = 210;

// The relative change that is ordinary: a step, a trend for each day, and this many over the root of the sample.
constexpr double kOrdinaryStep = 0.11;
constexpr double kOrdinaryTrend = 0.001;
constexpr double kOrdinaryNoise = 1.5;

double Logged(double value) { return std::log(1 + static_cast<float>(std::max(0.0, value))); }

std::vector<std::vector<double>> Columns(const Snapshot& snapshot, std::span<const Measure> watched,
                                         const TrainOptions& options) {
  std::vector<std::vector<double>> values(watched.size());
  for (const Features& customer : FeaturesNow(snapshot, options.gate.drift_sample, options.window_local)) {
    if (options.window_local && customer[kFrequency] == 0) continue;
    const Measures measures = MeasuresOf(customer);
    for (size_t i = 0; i < watched.size(); ++i) values[i].push_back(Logged(measures[watched[i]]));
  }
  return values;
}

// Spend per order within the window, which shows a change at once and does not depend on the history's length.
std::vector<double> Baskets(const Snapshot& snapshot, int limit) {
  std::vector<double> values;
  for (const SnapshotRow& row : snapshot.rows) {
    if (std::ssize(values) == limit) break;
    if (row.window.orders > 0) values.push_back(Logged(row.window.spend / row.window.orders));
  }
  return values;
}

// Returns whether it alarms.
bool Record(std::string_view feature, std::vector<double> earlier, std::vector<double> later, v1::Verdict& verdict) {
  if (Mean(earlier) == 0 && Mean(later) == 0) return false;
  const Drift drift = MeasureDrift(std::move(earlier), std::move(later));
  v1::FeatureDrift& entry = *verdict.add_drift();
  entry.set_feature(std::string(feature));
  entry.set_kolmogorov_smirnov(drift.ks);
  entry.set_wasserstein(drift.scaled_wasserstein);
  entry.set_kullback_leibler(drift.kl);
  entry.set_alarm(drift.alarm);
  if (drift.alarm) verdict.set_drift_alarm(true);
  return drift.alarm;
}

}  // namespace

bool MeasureDrift(History snapshots, const TrainOptions& options, v1::Verdict& verdict) {
  if (snapshots.size() < 2) return false;
  const Snapshot &before = *snapshots[snapshots.size() - 2], &now = *snapshots.back();
  const bool published = AlgorithmNamed(options.algorithm).published_gate;
  // Totals and tenure grow in the steadiest of populations, so by default only behaviour is watched.
  const std::vector<Measure> watched =
      published ? options.features
                : std::vector<Measure>{kRecencyDays, kAvgSpending, kFreq30d,    kSpend30d,    kAvgGapDays,
                                       kRefundRate,  kCancelRate,  kNoShowRate, kAvgDuration, kAvgLeadDays};
  std::vector<std::vector<double>> earlier = Columns(before, watched, options), later = Columns(now, watched, options);
  for (size_t i = 0; i < watched.size(); ++i) {
    Record(MeasureName(watched[i]), std::move(earlier[i]), std::move(later[i]), verdict);
  }
  const int sample = options.gate.drift_sample;
  // The very first window may hold only a day or two.
  if (!published && std::ranges::any_of(before.rows, &SnapshotRow::returning) &&
      Record("window_basket", Baskets(before, sample), Baskets(now, sample), verdict)) {
    return true;
  }
  const auto seasoned = [](const SnapshotRow& row) { return row.now[kTenureDays] > kFillingDays; };
  return verdict.drift_alarm() && std::ranges::any_of(now.rows, seasoned);
}

bool LevelHasShifted(Level then, Level now, double days, size_t sampled) {
  const double ordinary =
      kOrdinaryStep + kOrdinaryTrend * days + kOrdinaryNoise / std::sqrt(static_cast<double>(sampled));
  const auto differ = [&](double a, double b) { return std::abs(a - b) > ordinary * (a + b) / 2; };
  return differ(then.customers, now.customers) || differ(then.mean_outcome, now.mean_outcome);
}

}  // namespace segue
