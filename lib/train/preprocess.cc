#include "train/preprocess.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"
#include "numeric/summary.h"

namespace segue {
namespace {

constexpr double kUnbounded = 1e30;
constexpr double kWinsorShare = 0.01;
constexpr double kLogAboveSkewness = 1.5;

// Leaves the bounds open if they would make a rare feature constant.
void Winsorise(const std::vector<double>& values, v1::Axis& axis) {
  const auto tail = static_cast<size_t>(kWinsorShare * static_cast<double>(values.size()));
  std::vector<double> extremes(tail + 1);
  std::ranges::partial_sort_copy(values, extremes);
  const double lower = extremes.back();
  std::ranges::partial_sort_copy(values, extremes, std::greater());
  const double upper = extremes.back();
  if (tail == 0 || lower == upper) return;
  axis.set_lower(lower);
  axis.set_upper(upper);
}

// Returns whether the values vary.
bool FitAxis(std::vector<double>& values, Scaling scaling, v1::Axis& axis) {
  axis.set_lower(-kUnbounded);
  axis.set_upper(kUnbounded);
  if (!values.empty() && scaling == Scaling::kBoundedLog) {
    const auto [lowest, highest] = std::ranges::minmax(values);
    axis.set_lower(lowest);
    axis.set_upper(highest);
  } else if (!values.empty() && scaling != Scaling::kLog && scaling != Scaling::kOpenLog) {
    Winsorise(values, axis);
  }
  for (double& value : values) value = std::clamp(value, axis.lower(), axis.upper());
  axis.set_log(scaling != Scaling::kBySkewness || Skewness(values) > kLogAboveSkewness);
  if (axis.log()) {
    axis.set_lower(std::max(0.0, axis.lower()));
    axis.set_upper(std::max(0.0, axis.upper()));
    for (double& value : values) value = std::log(1 + static_cast<float>(std::max(0.0, value)));
  }
  axis.set_mean(Mean(values));
  const double spread = StandardDeviation(values);
  // Features have passed through single precision, so a smaller spread is only rounding.
  const bool varies = spread > 1e-6 * (1 + std::abs(axis.mean()));
  axis.set_scale(varies ? spread : 1);
  return varies;
}

}  // namespace

Axes FitAxes(std::span<const Features> customers, std::span<const Measure> measures, Scaling scaling) {
  std::vector<std::vector<double>> columns(measures.size(), std::vector<double>(customers.size()));
  for (size_t row = 0; row < customers.size(); ++row) {
    const Measures values = MeasuresOf(customers[row]);
    for (size_t column = 0; column < measures.size(); ++column) columns[column][row] = values[measures[column]];
  }
  Axes axes;
  for (size_t column = 0; column < measures.size(); ++column) {
    v1::Axis axis;
    axis.set_feature(std::string(MeasureName(measures[column])));
    const bool varies = FitAxis(columns[column], scaling, axis);
    const bool last_chance = axes.empty() && column + 1 == measures.size();
    if (varies || scaling == Scaling::kLog || last_chance) axes.Add(std::move(axis));
  }
  return axes;
}

Axes AllFeatureAxes(std::span<const Features> customers) {
  std::array<Measure, kFeatureCount> all;
  std::iota(all.begin(), all.end(), 0);
  return FitAxes(customers, all, Scaling::kBySkewness);
}

Axes BehaviourAxes(std::span<const Features> customers) {
  const bool priced = std::ranges::any_of(customers, [](const Features& row) { return row[kAvgSpending] > 0; });
  const std::vector<Measure> measures = priced ? std::vector<Measure>{kRecencyDays, kVisits, kPurchases}
                                               : std::vector<Measure>{kRecencyDays, kVisits, kNoShowRate, kCancelRate};
  return FitAxes(customers, measures, Scaling::kClippedLog);
}

Axes ReferenceAxes(History snapshots, const v1::Segmenter* incumbent, const TrainOptions& options) {
  if (incumbent != nullptr && incumbent->reference_axes() &&
      (incumbent->local_window_ms() > 0) == options.window_local &&
      std::ranges::all_of(incumbent->axes(),
                          [&](const v1::Axis& axis) {
                            return std::ranges::count(options.features, MeasureNamed(axis.feature())) > 0;
                          }) &&
      (options.scaling != Scaling::kLog || incumbent->axes_size() == options.features.size())) {
    return incumbent->axes();
  }
  const History pooled = snapshots.last(std::min<size_t>(snapshots.size(), options.fit_windows));
  return FitAxes(PooledCustomers(pooled, options), options.features, options.scaling);
}

Matrix TrainingPoints(const Axes& axes, std::span<const Features> customers, double noise, uint64_t seed) {
  Matrix points = Scaler::FromProto(axes)->Apply(customers);
  if (noise > 0) {
    Random random(MixHash(seed, StableHash("noise")));
    for (float& value : std::span(points.data(), points.size())) value += static_cast<float>(noise * random.Normal());
  }
  return points;
}

}  // namespace segue
