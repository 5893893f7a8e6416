#include "learn/kmeans.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "base/random.h"
#include "learn/cluster_sums.h"
#include "learn/weighted_points.h"
#include "numeric/rows.h"
#include "numeric/summary.h"

namespace segue {
namespace {

// Each start gets this many iterations before only the best goes on.
constexpr int kTrialIterations = 6;
// Starts are tried on a sample of the sample, this much smaller.
constexpr size_t kTrialReduction = 4;
// A sample does not speak for a cluster of which it has fewer points than this,
constexpr size_t kFewestSampled = 8;
// nor for points whose shares of the inertia have a coefficient of variation above this. Normal groups give under 1.5.
constexpr double kMostVariation = 3;
// Enough to scale the stopping rule.
constexpr size_t kRowsForVariance = 256;

double LeastMovement(const Matrix& points, const KMeansOptions& options) {
  const Matrix sample = SelectRows(points, SampleRows(points.rows(), kRowsForVariance, 0));
  double variance = 0;
  for (size_t col = 0; col < sample.cols(); ++col) variance += std::pow(StandardDeviation(Column(sample, col)), 2);
  return options.tolerance * variance / std::max<size_t>(1, points.cols());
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
  sums.AddAll(points.rows(), {}, points.weights(), labels.data());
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

// Tries the starts on `trial`, which is `points` or a sample of them, and runs the best to the end on `points`.
Clustering BestOfStarts(WeightedPoints& trial, WeightedPoints& points, const KMeansOptions& options, Random& random) {
  const double least_movement = LeastMovement(points.rows(), options);
  const int iterations = std::min(kTrialIterations, options.max_iterations);
  Clustering best;
  int64_t work = 0;
  for (int restart = 0; restart < std::max(1, options.restarts); ++restart) {
    Clustering fit = Lloyd(trial, trial.SeedCentres(options.k, random), iterations, least_movement);
    work += fit.work;
    if (restart == 0 || fit.inertia < best.inertia) best = std::move(fit);
  }
  best = Lloyd(points, std::move(best.centres), options.max_iterations - iterations, least_movement);
  best.work += work + points.work() + (&trial == &points ? 0 : trial.work());
  return best;
}

// Some rows, with their weights.
struct Sample {
  Sample(const Matrix& points, std::span<const float> all_weights, size_t count, uint64_t seed)
      : indices(SampleRows(points.rows(), count, seed)), rows(SelectRows(points, indices)) {
    for (size_t i = 0; i < indices.size() && !all_weights.empty(); ++i) weights.push_back(all_weights[indices[i]]);
  }

  std::vector<size_t> indices;
  Matrix rows;
  std::vector<float> weights;
};

// Whether a few points carry so much of the inertia that a sample may well have missed them.
bool HeavyTailed(const Assignment& assignment, std::span<const float> weights) {
  double sum = 0;
  double sum_of_squares = 0;
  for (size_t row = 0; row < assignment.labels.size(); ++row) {
    const double share = assignment.squared_distances[row] * (weights.empty() ? 1 : weights[row]);
    sum += share;
    sum_of_squares += share * share;
  }
  return sum_of_squares * assignment.labels.size() > (1 + kMostVariation * kMostVariation) * sum * sum;
}

// Fits a sample, then reads all the points once, to label them and to check that the sample spoke for them. If it did
// not, the result has only its work.
Clustering FitFromSample(const Matrix& points, const KMeansOptions& options, std::span<const float> weights,
                         size_t size, Random& random) {
  const Sample large(points, weights, size, random());
  const Sample small(large.rows, large.weights, size / kTrialReduction, random());
  WeightedPoints sample(large.rows, large.weights);
  WeightedPoints trial(small.rows, small.weights);
  Clustering fit = BestOfStarts(trial, sample, options, random);
  std::vector<size_t> sampled(std::max(1, options.k));
  for (const int label : fit.labels) ++sampled[label];
  if (std::ranges::min(sampled) < kFewestSampled) return {.work = fit.work};

  Assignment assignment = AssignNearest(points, fit.centres);
  const int64_t work = fit.work + points.rows() * fit.centres.size();
  if (HeavyTailed(assignment, weights)) return {.work = work};
  fit = Summarise(std::move(fit.centres), std::move(assignment), weights);
  fit.work = work;
  return fit;
}

}  // namespace

Clustering FitKMeans(const Matrix& points, const KMeansOptions& options, std::span<const float> weights) {
  if (points.rows() == 0) return {};
  Random random(options.seed);
  Clustering sampled;
  const size_t sample_size = options.sample_per_cluster * std::max(1, options.k);
  if (sample_size > 0 && points.rows() >= 2 * sample_size) {
    sampled = FitFromSample(points, options, weights, sample_size, random);
    if (!sampled.labels.empty()) return sampled;
  }
  WeightedPoints all(points, weights);
  Clustering fit = BestOfStarts(all, all, options, random);
  fit.work += sampled.work;
  return fit;
}

Clustering RefineKMeans(const Matrix& points, const Matrix& centres, const KMeansOptions& options,
                        std::span<const float> weights) {
  if (points.rows() == 0 || centres.rows() == 0) return {};
  WeightedPoints all(points, weights);
  Clustering fit = Lloyd(all, centres, options.max_iterations, LeastMovement(points, options));
  fit.work += all.work();
  return fit;
}

}  // namespace segue
