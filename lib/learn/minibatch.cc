#include "learn/minibatch.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "base/random.h"
#include "learn/cluster_sums.h"
#include "learn/kmeans.h"
#include "learn/weighted_points.h"
#include "numeric/kernels.h"
#include "numeric/rows.h"

namespace segue {
namespace {

// The start is a short k-means fit to this many batches' worth of points.
constexpr size_t kBatchesForStart = 3;
constexpr int kIterationsForStart = 4;

Clustering Start(const Matrix& points, const MiniBatchOptions& options, size_t batch_size, Random& random) {
  const size_t size = kBatchesForStart * std::max<int64_t>(batch_size, options.k);
  const Matrix sample = SelectRows(points, SampleRows(points.rows(), size, random()));
  return FitKMeans(
      sample, {.k = options.k, .restarts = options.restarts, .max_iterations = kIterationsForStart, .seed = random()});
}

// Repeats the first centre until there are k, for FillEmptyClusters to place: the start may have had fewer than k
// distinct points where the whole has more.
void PadCentres(Matrix& centres, size_t k) {
  const std::vector<float> first(centres.row(0).begin(), centres.row(0).end());
  while (centres.rows() < k) centres.AppendRow(first);
}

// scikit-learn's stopping rule: an exponentially weighted mean of the batches' inertia has stopped falling.
class Plateau {
 public:
  Plateau(double smoothing, int patience) : smoothing_(smoothing), patience_(patience) {}

  bool Reached(double inertia) {
    // The first batch measures only the start.
    if (++batches_ == 1) return false;
    smoothed_ = batches_ == 2 ? inertia : smoothed_ + smoothing_ * (inertia - smoothed_);
    if (smoothed_ < lowest_) {
      lowest_ = smoothed_;
      lowest_at_ = batches_;
    }
    return batches_ - lowest_at_ >= patience_;
  }

 private:
  double smoothing_;
  int patience_;
  int64_t batches_ = 0;
  int64_t lowest_at_ = 0;
  double smoothed_ = 0;
  double lowest_ = std::numeric_limits<double>::infinity();
};

// Sculley's learning rate of 1 / count makes each centre the mean of all the points that it has absorbed.
void Train(const Matrix& points, const MiniBatchOptions& options, size_t batch_size, Random& random, Matrix& centres,
           int64_t& work) {
  ClusterSums sums(centres.rows(), points.cols());
  Plateau plateau(std::min(1.0, 2.0 * batch_size / (points.rows() + 1)), options.patience);
  std::vector<size_t> rows(batch_size);
  PointBlocks batch(points.cols());
  Labels labels(batch_size + PointBlocks::kWidth);
  std::vector<float> squared(labels.size());
  const size_t steps = std::max(0, options.max_epochs) * points.rows() / batch_size;
  for (size_t step = 0; step < steps; ++step) {
    for (size_t& row : rows) {
      row = random.Below(points.rows());
      __builtin_prefetch(points.row(row).data());
    }
    batch.Load(points, rows);
    kernels::NearestCentres(batch, centres, labels.data(), squared.data());
    sums.AddAll(points, rows, {}, labels.data());
    sums.MoveCentres(centres);
    work += batch_size * centres.size();
    if (plateau.Reached(std::reduce(squared.data(), squared.data() + batch_size, 0.0))) break;
  }
}

}  // namespace

Clustering FitMiniBatch(const Matrix& points, const MiniBatchOptions& options) {
  if (points.rows() == 0) return {};
  Random random(options.seed);
  const size_t batch_size = std::min<size_t>(std::max(1, options.batch_size), points.rows());
  Clustering start = Start(points, options, batch_size, random);
  int64_t work = start.work;
  Matrix centres = std::move(start.centres);
  Train(points, options, batch_size, random, centres, work);

  PadCentres(centres, std::min<size_t>(std::max(1, options.k), points.rows()));
  Assignment assignment = AssignNearest(points, centres);
  work += points.rows() * centres.size();
  work += FillEmptyClusters(points, centres, assignment);
  Clustering result = Summarise(std::move(centres), std::move(assignment));
  result.work = work;
  return result;
}

Clustering PartialFitMiniBatch(const Matrix& points, const Matrix& centres, const std::vector<double>& counts,
                               const MiniBatchOptions& options) {
  if (centres.rows() == 0) return FitMiniBatch(points, options);
  ClusterSums sums(centres.rows(), centres.cols());
  for (size_t centre = 0; centre < centres.rows(); ++centre) sums.Add(centre, centres.row(centre), counts[centre]);
  sums.AddAll(points, {}, {}, AssignNearest(points, centres).labels.data());
  Matrix moved = centres;
  sums.MoveCentres(moved);
  Clustering result = Summarise(moved, AssignNearest(points, moved));
  result.sizes = sums.weights();
  result.work = 2 * points.rows() * centres.size();
  return result;
}

}  // namespace segue
