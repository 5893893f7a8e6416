#include "learn/weighted_points.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "numeric/kernels.h"
#include "numeric/rows.h"

namespace segue {
namespace {

constexpr size_t kWidth = PointBlocks::kWidth;

// Draws indices in proportion to weights[i] * scores[i]. Running totals are kept by block, whose sums are independent
// and so cheap. The arrays are whole blocks, and some product is positive.
class WeightedDraw {
 public:
  WeightedDraw(std::span<const float> weights, std::span<const float> scores) : weights_(weights), scores_(scores) {
    totals_.reserve(weights.size() / kWidth);
    double total = 0;
    for (size_t first = 0; first < weights.size(); first += kWidth) {
      total += std::transform_reduce(&weights[first], &weights[first] + kWidth, &scores[first], 0.0F);
      totals_.push_back(total);
    }
  }

  size_t Next(Random& random) const {
    double target = random.Uniform() * totals_.back();
    const size_t block = std::upper_bound(totals_.begin(), totals_.end() - 1, target) - totals_.begin();
    if (block > 0) target -= totals_[block - 1];
    size_t drawn = block * kWidth;
    for (size_t i = drawn; i < (block + 1) * kWidth && target >= 0; ++i) {
      const float mass = weights_[i] * scores_[i];
      if (mass > 0) drawn = i;
      target -= mass;
    }
    return drawn;
  }

 private:
  std::span<const float> weights_;
  std::span<const float> scores_;
  std::vector<double> totals_;
};

// Stops reading as soon as every cluster has been seen.
std::vector<bool> ClustersInUse(const Labels& labels, size_t clusters) {
  std::vector<bool> used(clusters);
  for (size_t i = 0, found = 0; i < labels.size() && found < clusters; ++i) {
    if (used[labels[i]]) continue;
    used[labels[i]] = true;
    ++found;
  }
  return used;
}

}  // namespace

WeightedPoints::WeightedPoints(const Matrix& rows, std::span<const float> weights)
    : rows_(rows), blocks_(rows), weights_(blocks_.padded_size()) {
  if (weights.empty()) std::fill_n(weights_.begin(), rows.rows(), 1);
  std::ranges::copy(weights, weights_.begin());
}

Matrix WeightedPoints::SeedCentres(int k, Random& random) {
  const int trials = 2 + static_cast<int>(std::log(std::max(k, 1)));
  std::vector<float> best(weights_.size(), 1);
  std::vector<float> tried(weights_.size());
  std::vector<float> closest(weights_.size(), std::numeric_limits<float>::max());
  const auto lower = [&](size_t row, std::vector<float>& lowered) {
    work_ += rows_.size();
    return kernels::LowerDistances(blocks_, rows_.row(row).data(), weights_.data(), closest.data(), lowered.data());
  };

  Matrix centres;
  size_t chosen = WeightedDraw(weights_, best).Next(random);
  double potential = lower(chosen, closest);
  centres.AppendRow(rows_.row(chosen));
  while (std::cmp_less(centres.rows(), k) && potential > 0) {
    const WeightedDraw draw(weights_, closest);
    for (int trial = 0; trial < trials; ++trial) {
      const size_t row = draw.Next(random);
      const double remaining = lower(row, tried);
      if (trial > 0 && remaining >= potential) continue;
      potential = remaining;
      chosen = row;
      best.swap(tried);
    }
    closest.swap(best);
    centres.AppendRow(rows_.row(chosen));
  }
  return centres;
}

void WeightedPoints::Assign(const Matrix& centres, Assignment& assignment) {
  assignment.labels.resize(blocks_.padded_size());
  assignment.squared_distances.resize(blocks_.padded_size());
  kernels::NearestCentres(blocks_, centres, assignment.labels.data(), assignment.squared_distances.data());
  assignment.labels.resize(blocks_.size());
  assignment.squared_distances.resize(blocks_.size());
  work_ += rows_.size() * centres.rows();
}

Clustering Summarise(Matrix centres, Assignment assignment, std::span<const float> weights) {
  std::vector<double> sizes(centres.rows());
  double inertia = 0;
  for (size_t i = 0; i < assignment.labels.size(); ++i) {
    const double weight = weights.empty() ? 1 : weights[i];
    sizes[assignment.labels[i]] += weight;
    inertia += weight * assignment.squared_distances[i];
  }
  return {std::move(centres), std::move(sizes), std::move(assignment.labels), inertia};
}

int64_t FillEmptyClusters(const Matrix& points, Matrix& centres, Assignment& assignment) {
  int64_t work = 0;
  // Each round puts one more point exactly on a centre, or drops centres, so it ends.
  while (true) {
    const std::vector<bool> used = ClustersInUse(assignment.labels, centres.rows());
    const size_t empty = std::find(used.begin(), used.end(), false) - used.begin();
    if (empty == used.size()) return work;
    const auto worst = std::ranges::max_element(assignment.squared_distances);
    if (*worst > 0 && std::isfinite(*worst)) {
      std::ranges::copy(points.row(worst - assignment.squared_distances.begin()), centres.row(empty).begin());
    } else {
      std::vector<size_t> kept;
      for (size_t centre = 0; centre < used.size(); ++centre) {
        if (used[centre]) kept.push_back(centre);
      }
      centres = SelectRows(centres, kept);
    }
    assignment = AssignNearest(points, centres);
    work += points.size() * centres.rows();
  }
}

}  // namespace segue
