#include "numeric/separation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "numeric/distance.h"
#include "numeric/kernels.h"
#include "numeric/point_blocks.h"
#include "numeric/rows.h"

namespace segue {
namespace {

bool Scorable(size_t clusters, size_t points) { return clusters >= 2 && clusters < points; }

// One cluster's share of a silhouette sample.
struct Cluster {
  std::vector<size_t> members;  // positions in the sample
  std::vector<PointBlocks> tiles;
  std::vector<double> own;      // each member's mean distance to the other members
  std::vector<double> nearest;  // and its least mean distance to another cluster
};

std::vector<Cluster> GroupByLabel(const Matrix& points, const Labels& labels, const std::vector<size_t>& rows) {
  std::vector<Cluster> clusters;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (labels[rows[i]] >= clusters.size()) clusters.resize(labels[rows[i]] + 1);
    clusters[labels[rows[i]]].members.push_back(i);
  }
  std::erase_if(clusters, [](const Cluster& cluster) { return cluster.members.empty(); });
  std::vector<size_t> tile_rows;
  for (Cluster& cluster : clusters) {
    const size_t size = cluster.members.size();
    for (size_t first = 0; first < size; first += kernels::kTilePoints) {
      tile_rows.resize(std::min(kernels::kTilePoints, size - first));
      for (size_t i = 0; i < tile_rows.size(); ++i) tile_rows[i] = rows[cluster.members[first + i]];
      cluster.tiles.emplace_back(points.cols()).Load(points, tile_rows);
    }
    cluster.own.resize(size);
    cluster.nearest.resize(size, std::numeric_limits<double>::infinity());
  }
  return clusters;
}

void SumDistances(const Cluster& left, const Cluster& right, double* left_sums, double* right_sums) {
  for (size_t i = 0; i < left.tiles.size(); ++i) {
    for (size_t j = &left == &right ? i : 0; j < right.tiles.size(); ++j) {
      kernels::AddDistanceSums(left.tiles[i], right.tiles[j], left_sums + i * kernels::kTilePoints,
                               right_sums + j * kernels::kTilePoints);
    }
  }
}

void MeasureWithin(Cluster& cluster) {
  SumDistances(cluster, cluster, cluster.own.data(), cluster.own.data());
  for (double& sum : cluster.own) sum /= std::max<size_t>(1, cluster.members.size() - 1);
}

void MeasureBetween(Cluster& left, Cluster& right) {
  std::vector<double> left_sums(left.members.size());
  std::vector<double> right_sums(right.members.size());
  SumDistances(left, right, left_sums.data(), right_sums.data());
  const auto lower = [](std::vector<double>& nearest, const std::vector<double>& sums, double share) {
    for (size_t i = 0; i < sums.size(); ++i) nearest[i] = std::min(nearest[i], sums[i] * share);
  };
  lower(left.nearest, left_sums, 1.0 / right.members.size());
  lower(right.nearest, right_sums, 1.0 / left.members.size());
}

std::vector<int> LabelsInUse(const GroupMeans& groups) {
  std::vector<int> used;
  for (size_t label = 0; label < groups.sizes.size(); ++label) {
    if (groups.sizes[label] > 0) used.push_back(label);
  }
  return used;
}

}  // namespace

SilhouetteScore Silhouette(const Matrix& points, const Labels& labels, const SilhouetteOptions& options) {
  SilhouetteScore score{.rows = SampleRows(points.rows(), options.sample_size, options.seed)};
  const size_t size = score.rows.size();
  std::vector<Cluster> clusters = GroupByLabel(points, labels, score.rows);
  if (!Scorable(clusters.size(), size)) return score;
  for (size_t i = 0; i < clusters.size(); ++i) {
    MeasureWithin(clusters[i]);
    for (size_t j = i + 1; j < clusters.size(); ++j) MeasureBetween(clusters[i], clusters[j]);
  }
  score.values.resize(size);
  for (const Cluster& cluster : clusters) {
    if (cluster.members.size() == 1) continue;
    for (size_t i = 0; i < cluster.members.size(); ++i) {
      const double scale = std::max(cluster.own[i], cluster.nearest[i]);
      if (scale > 0) score.values[cluster.members[i]] = (cluster.nearest[i] - cluster.own[i]) / scale;
    }
  }
  score.mean = std::accumulate(score.values.begin(), score.values.end(), 0.0) / size;
  score.work = size * (size - 1) / 2 * points.cols();
  return score;
}

std::optional<double> CalinskiHarabasz(const Matrix& points, const Labels& labels) {
  const GroupMeans groups = MeansByLabel(points, labels);
  const std::vector<int> used = LabelsInUse(groups);
  if (!Scorable(used.size(), points.rows())) return std::nullopt;
  const GroupMeans whole = MeansByLabel(points, Labels(points.rows()));
  double between = 0;
  for (const int label : used)
    between += groups.sizes[label] * SquaredDistance(groups.means.row(label), whole.means.row(0));
  double within = 0;
  for (size_t row = 0; row < points.rows(); ++row)
    within += SquaredDistance(points.row(row), groups.means.row(labels[row]));
  return within == 0 ? 1 : between * (points.rows() - used.size()) / (within * (used.size() - 1));
}

std::optional<double> DaviesBouldin(const Matrix& points, const Labels& labels) {
  const GroupMeans groups = MeansByLabel(points, labels);
  const std::vector<int> used = LabelsInUse(groups);
  if (!Scorable(used.size(), points.rows())) return std::nullopt;
  std::vector<double> spread(groups.sizes.size());
  for (size_t row = 0; row < points.rows(); ++row) {
    const int label = labels[row];
    spread[label] += std::sqrt(SquaredDistance(points.row(row), groups.means.row(label))) / groups.sizes[label];
  }
  double total = 0;
  for (const int label : used) {
    double worst = 0;
    for (const int other : used) {
      const double apart = std::sqrt(SquaredDistance(groups.means.row(label), groups.means.row(other)));
      if (apart > 0) worst = std::max(worst, (spread[label] + spread[other]) / apart);
    }
    total += worst;
  }
  return total / used.size();
}

}  // namespace segue
