#include "train/ground.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "gate/blend.h"
#include "model/forecast.h"
#include "numeric/sort.h"
#include "numeric/summary.h"
#include "train/algorithms.h"
#include "train/forecasting.h"
#include "train/preprocess.h"

namespace segue {
namespace {

constexpr size_t kSampleSize = 2048;
constexpr size_t kEarlierSampleSize = 1024;
// A strong forecast's spread as a coordinate, where the others have 1.
constexpr double kForecastSpread = 4;
// Customers joined together if the quartiles of their tenure, plus a month, are within this ratio.
constexpr double kCohortRatio = 1.5;

// When customers joined together, rates order them as totals do, and do not drift as the totals grow.
Axes PlacementAxes(std::span<const Features> customers, const Axes& behaviour) {
  std::vector<double> tenures;
  tenures.reserve(customers.size());
  for (const Features& customer : customers) tenures.push_back(customer[kTenureDays] + 30);
  SortNumbers(tenures);
  if (Quantile(tenures, 0.75) > kCohortRatio * Quantile(tenures, 0.25)) return behaviour;
  std::vector<Measure> measures;
  for (const v1::Axis& axis : behaviour) {
    const Measure measure = *MeasureNamed(axis.feature());
    measures.push_back(measure == kVisits ? kVisitRate : measure == kPurchases ? kSpendRate : measure);
  }
  return FitAxes(customers, measures, Scaling::kClippedLog);
}

void AddForecast(FittedForecast fitted, Ground& ground) {
  const Forecast forecast = *Forecast::FromProto(fitted.forecast);
  std::vector<double> expected;
  expected.reserve(ground.customers.size());
  ForEachTile(ground.customers, [&](size_t, const PointBlocks& measures) {
    std::ranges::copy(forecast.Coordinates(measures), std::back_inserter(expected));
  });
  const double mean = Mean(expected), deviation = StandardDeviation(expected);
  if (deviation < 1e-6) return;

  ground.work += fitted.work;
  ground.foresight_weight = fitted.explained / (kForesightUnit + fitted.explained);
  const double spread = kForecastSpread * ground.foresight_weight;
  fitted.forecast.set_mean(mean);
  fitted.forecast.set_scale(deviation / spread);
  *ground.aware.mutable_forecast() = std::move(fitted.forecast);

  Terrain& terrain = ground.terrain;
  const Matrix geometry = std::exchange(terrain.points, Matrix(expected.size(), terrain.points.cols() + 1));
  for (size_t row = 0; row < expected.size(); ++row) {
    terrain.forecast[row] = static_cast<float>((expected[row] - mean) / deviation);
    std::ranges::copy(geometry.row(row), terrain.points.row(row).begin());
    terrain.points.row(row).back() = static_cast<float>(spread) * terrain.forecast[row];
  }
}

void AddEarlier(const Snapshot& snapshot, Ground& ground) {
  for (const SnapshotRow& row : FirstRows(snapshot, kEarlierSampleSize)) {
    ground.earlier.push_back(row.returning ? row.before : row.now);
  }
  v1::Segmenter placer = ground.aware;
  SetPrototypes(placer, Matrix(1, ground.terrain.points.cols()));
  const absl::StatusOr<Segmenter> segmenter = Segmenter::FromProto(placer);
  if (segmenter.ok()) ground.terrain.earlier = segmenter->Place(ground.earlier);
}

}  // namespace

Ground SurveyGround(History snapshots, const TrainOptions& options, uint64_t seed) {
  Ground ground{.customers = FeaturesNow(*snapshots.back(), kSampleSize)};
  *ground.plain.mutable_axes() = BehaviourAxes(ground.customers);
  ground.terrain.space = TrainingPoints(ground.plain.axes(), ground.customers, options.noise, seed);
  ground.terrain.forecast.resize(ground.customers.size());
  std::optional<FittedForecast> fitted = FitForecast(snapshots, options, seed);
  // With no forecast, segments are judged only in the behaviour axes, so they are drawn there.
  *ground.aware.mutable_axes() = fitted ? PlacementAxes(ground.customers, ground.plain.axes()) : ground.plain.axes();
  ground.terrain.points = TrainingPoints(ground.aware.axes(), ground.customers, options.noise, seed);
  if (fitted) AddForecast(*std::move(fitted), ground);
  if (ground.aware.has_forecast()) AddEarlier(*snapshots.back(), ground);
  return ground;
}

}  // namespace segue
