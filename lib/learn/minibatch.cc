#include "learn/minibatch.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "base/random.h"
#include "learn/cluster_sums.h"
#include "learn/weighted_points.h"
#include "numeric/kernels.h"
#include "numeric/rows.h"

namespace segue {
namespace {

// Starts are compared on this many batches' worth of points.
constexpr size_t kBatchesForSeeding = 3;

Matrix BestStart(const Matrix& points, const MiniBatchOptions& options, size_t batch_size, Random& random,
                 int64_t& work) {
  const size_t k = std::max(1, options.k);
  const Matrix rows =
      SelectRows(points, SampleRows(points.rows(), kBatchesForSeeding * std::max(batch_size, k), random()));
  WeightedPoints sample(rows);
  Matrix best;
  double least = 0;
  Assignment assignment;
  for (int restart = 0; restart < std::max(1, options.restarts); ++restart) {
    Matrix centres = sample.SeedCentres(options.k, random);
    sample.Assign(centres, assignment);
    const double inertia = std::reduce(assignment.squared_distances.begin(), assignment.squared_distances.end(), 0.0);
    if (restart > 0 && inertia >= least) continue;
    best = std::move(centres);
    least = inertia;
  }
  work += sample.work();
  return best;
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
    for (size_t i = 0; i < batch_size; ++i) sums.Add(labels[i], points.row(rows[i]), 1);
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
  int64_t work = 0;
  Matrix centres = BestStart(points, options, batch_size, random, work);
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
  const Labels labels = AssignNearest(points, centres).labels;
  for (size_t row = 0; row < points.rows(); ++row) sums.Add(labels[row], points.row(row), 1);
  Matrix moved = centres;
  sums.MoveCentres(moved);
  Clustering result = Summarise(moved, AssignNearest(points, moved));
  result.sizes = sums.weights();
  result.work = 2 * points.rows() * centres.size();
  return result;
}

}  // namespace segue
