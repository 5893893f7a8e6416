#include "train/starts.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <vector>

#include "learn/kmeans.h"
#include "numeric/distance.h"
#include "numeric/rows.h"
#include "numeric/summary.h"

namespace segue {

Matrix CarryOver(const Matrix& old_prototypes, const Matrix& old_points, const Matrix& points) {
  Matrix prototypes = old_prototypes;
  for (size_t col = 0; col < points.cols(); ++col) {
    const std::vector<double> before = Column(old_points, col), after = Column(points, col);
    const double old_mean = Mean(before), old_spread = StandardDeviation(before), mean = Mean(after);
    const double stretch = old_spread > 0 ? StandardDeviation(after) / old_spread : 1;
    for (size_t row = 0; row < prototypes.rows(); ++row) {
      prototypes(row, col) = static_cast<float>(mean + stretch * (prototypes(row, col) - old_mean));
    }
  }
  return prototypes;
}

Matrix WithoutDeserted(const Matrix& points, const Matrix& prototypes, double least_share) {
  const Labels labels = AssignNearest(points, prototypes).labels;
  const double least =
      std::min(least_share, 0.5 / static_cast<double>(prototypes.rows())) * static_cast<double>(points.rows());
  Matrix kept;
  for (size_t row = 0; row < prototypes.rows(); ++row) {
    if (static_cast<double>(std::ranges::count(labels, row)) > least) kept.AppendRow(prototypes.row(row));
  }
  return kept;
}

Matrix MeansOf(const Matrix& points, const Labels& labels) {
  const GroupMeans groups = MeansByLabel(points, labels);
  Matrix means;
  for (size_t label = 0; label < groups.sizes.size(); ++label) {
    const std::span<const double> mean = groups.means.row(label);
    if (groups.sizes[label] > 0) means.AppendRow(std::vector<float>(mean.begin(), mean.end()));
  }
  return means;
}

Matrix SplitOne(const Matrix& points, const Matrix& prototypes, uint64_t seed) {
  const Labels labels = AssignNearest(points, prototypes).labels;
  std::vector<std::vector<size_t>> members(prototypes.rows());
  for (size_t row = 0; row < labels.size(); ++row) members[labels[row]].push_back(row);
  Matrix split = prototypes;
  double greatest = 0;
  for (size_t cluster = 0; cluster < members.size(); ++cluster) {
    const Clustering halves =
        FitKMeans(SelectRows(points, members[cluster]), {.k = 2, .restarts = 1, .max_iterations = 5, .seed = seed});
    if (halves.centres.rows() < 2) continue;
    const double gain =
        SquaredDistance(halves.centres.row(0), halves.centres.row(1)) / (1 / halves.sizes[0] + 1 / halves.sizes[1]);
    if (gain <= greatest) continue;
    greatest = gain;
    split = prototypes;
    std::ranges::copy(halves.centres.row(0), split.row(cluster).begin());
    split.AppendRow(halves.centres.row(1));
  }
  return split;
}

Matrix MergeTwo(const Matrix& points, const Matrix& prototypes) {
  // One customer more in each cluster makes an empty one cheap to merge rather than undefined.
  std::vector<float> sizes(prototypes.rows(), 1);
  for (const int label : AssignNearest(points, prototypes).labels) ++sizes[label];
  size_t kept = 0, gone = 0;
  float least = std::numeric_limits<float>::infinity();
  for (size_t a = 0; a < sizes.size(); ++a) {
    for (size_t b = a + 1; b < sizes.size(); ++b) {
      const float loss = SquaredDistance(prototypes.row(a), prototypes.row(b)) / (1 / sizes[a] + 1 / sizes[b]);
      if (loss < least) std::tie(least, kept, gone) = std::tuple(loss, a, b);
    }
  }
  Matrix merged;
  for (size_t row = 0; row < sizes.size(); ++row) {
    if (row != gone) merged.AppendRow(prototypes.row(row));
  }
  const float pull = sizes[gone] / (sizes[kept] + sizes[gone]);
  for (size_t col = 0; col < merged.cols(); ++col)
    merged(kept, col) += pull * (prototypes(gone, col) - merged(kept, col));
  return merged;
}

}  // namespace segue
