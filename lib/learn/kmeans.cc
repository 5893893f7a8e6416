#include "learn/kmeans.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "base/random.h"
#include "learn/cluster_sums.h"
#include "learn/weighted_points.h"
#include "numeric/rows.h"

namespace segue {
namespace {

// Starts are tried on a weighted sample of about this many points a cluster, when that is far fewer than all.
constexpr size_t kSamplePerCluster = 1024;
constexpr size_t kSmallestReduction = 4;
// Enough to place the mean for sampling, and to scale the stopping rule.
constexpr size_t kRowsForMean = 1024;

// The points as one cluster.
struct Spread {
  std::vector<float> squared_distances;  // from roughly the mean
  double total_weight = 0;
  double inertia = 0;
  double mean_variance = 0;
};

Spread SpreadOf(WeightedPoints& points) {
  const Matrix& rows = points.rows();
  ClusterSums sums(1, rows.cols());
  for (const size_t row : SampleRows(rows.rows(), kRowsForMean, 0)) sums.Add(0, rows.row(row), points.weights()[row]);
  Matrix mean(1, rows.cols());
  sums.MoveCentres(mean);
  Assignment assignment;
  points.Assign(mean, assignment);
  Spread spread{std::move(assignment.squared_distances)};
  const std::span<const float> weights = points.weights();
  spread.total_weight = std::reduce(weights.begin(), weights.end(), 0.0);
  spread.inertia = std::transform_reduce(weights.begin(), weights.end(), spread.squared_distances.begin(), 0.0);
  spread.mean_variance = spread.inertia / spread.total_weight / std::max<size_t>(1, rows.cols());
  return spread;
}

struct WeightedSample {
  Matrix rows;
  std::vector<float> weights;
};

// A lightweight coreset (Bachem, Lucic and Krause, 2018): half the chance of being drawn goes by weight, and half by
// share of the inertia, so that rare distant points are not missed. Its inertia estimates that of the whole.
WeightedSample DrawCoreset(const WeightedPoints& points, const Spread& spread, size_t size, Random& random) {
  const double by_weight = 0.5 * size / spread.total_weight;
  const double by_inertia = spread.inertia > 0 ? 0.5 * size / spread.inertia : 0;
  WeightedSample sample;
  std::vector<size_t> rows;
  // One draw in each unit of the running total of the chances.
  double running = 0;
  double next = random.Uniform();
  for (size_t row = 0, drawn = 0; row < points.rows().rows(); ++row) {
    const double density = by_weight + by_inertia * spread.squared_distances[row];
    running += density * points.weights()[row];
    if (running <= next) continue;
    const size_t before = drawn;
    do next = ++drawn + random.Uniform();
    while (running > next);
    rows.push_back(row);
    sample.weights.push_back((drawn - before) / density);
  }
  sample.rows = SelectRows(points.rows(), rows);
  return sample;
}

// Brings `sums` from the labels `before` to the labels `after`. Late in a fit few points move, so this costs far less
// than summing afresh. Returns whether any did.
bool MovePoints(const WeightedPoints& points, const Labels& before, const Labels& after, ClusterSums& sums) {
  constexpr size_t kRun = 8;
  bool moved = false;
  for (size_t first = 0; first < after.size(); first += kRun) {
    if (first + kRun <= after.size() && std::memcmp(&before[first], &after[first], kRun * sizeof(int)) == 0) continue;
    for (size_t row = first; row < std::min(first + kRun, after.size()); ++row) {
      if (before[row] == after[row]) continue;
      sums.Add(before[row], points.rows().row(row), -points.weights()[row]);
      sums.Add(after[row], points.rows().row(row), points.weights()[row]);
      moved = true;
    }
  }
  return moved;
}

ClusterSums SumPoints(const WeightedPoints& points, const Labels& labels, size_t clusters) {
  ClusterSums sums(clusters, points.rows().cols());
  for (size_t row = 0; row < labels.size(); ++row) sums.Add(labels[row], points.rows().row(row), points.weights()[row]);
  return sums;
}

// The result's work leaves out what `points` counts.
Clustering Lloyd(WeightedPoints& points, Matrix centres, int max_iterations, double least_movement) {
  Assignment assignment;
  points.Assign(centres, assignment);
  int64_t work = FillEmptyClusters(points.rows(), centres, assignment);
  ClusterSums sums = SumPoints(points, assignment.labels, centres.rows());
  Labels before;
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    const double movement = sums.MoveCentres(centres);
    before.swap(assignment.labels);
    points.Assign(centres, assignment);
    if (const int64_t refill = FillEmptyClusters(points.rows(), centres, assignment); refill > 0) {
      work += refill;
      sums = SumPoints(points, assignment.labels, centres.rows());
    } else if (movement <= least_movement || !MovePoints(points, before, assignment.labels, sums)) {
      break;
    }
  }
  Clustering result = Summarise(std::move(centres), std::move(assignment), points.weights());
  result.work = work;
  return result;
}

Clustering BestOfRestarts(WeightedPoints& points, const KMeansOptions& options, double least_movement, Random& random) {
  Clustering best;
  int64_t work = 0;
  for (int restart = 0; restart < std::max(1, options.restarts); ++restart) {
    Clustering fit = Lloyd(points, points.SeedCentres(options.k, random), options.max_iterations, least_movement);
    work += fit.work;
    if (restart == 0 || fit.inertia < best.inertia) best = std::move(fit);
  }
  best.work = work + points.work();
  return best;
}

}  // namespace

Clustering FitKMeans(const Matrix& points, const KMeansOptions& options, std::span<const float> weights) {
  if (points.rows() == 0) return {};
  Random random(options.seed);
  WeightedPoints all(points, weights);
  const Spread spread = SpreadOf(all);
  const double least_movement = options.tolerance * spread.mean_variance;
  const size_t k = std::max(1, options.k);
  const size_t sample_size = kSamplePerCluster * k;
  if (points.rows() < kSmallestReduction * sample_size || !std::isfinite(spread.inertia)) {
    return BestOfRestarts(all, options, least_movement, random);
  }

  const WeightedSample sample = DrawCoreset(all, spread, sample_size, random);
  WeightedPoints few(sample.rows, sample.weights);
  Clustering start = BestOfRestarts(few, options, least_movement, random);
  PadCentres(start.centres, k);
  Clustering result = Lloyd(all, std::move(start.centres), options.max_iterations, least_movement);
  result.work += start.work + all.work();
  return result;
}

Clustering RefineKMeans(const Matrix& points, const Matrix& centres, const KMeansOptions& options,
                        std::span<const float> weights) {
  if (points.rows() == 0 || centres.rows() == 0) return {};
  WeightedPoints all(points, weights);
  Clustering result = Lloyd(all, centres, options.max_iterations, options.tolerance * SpreadOf(all).mean_variance);
  result.work += all.work();
  return result;
}

}  // namespace segue
