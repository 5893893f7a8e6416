#include <algorithm>
#include <limits>
#include <numeric>

#include "numeric/distance_bounds.h"
#include "numeric/kernels.h"
#include "numeric/rows.h"
#include "numeric/separation.h"

namespace segue {
namespace {

// One cluster's share of a silhouette sample.
struct Cluster {
  std::vector<size_t> members;  // positions in the sample
  std::vector<size_t> rows;     // and among the points
  std::vector<PointBlocks> tiles;
  std::vector<double> own;      // each member's mean distance to the other members
  std::vector<double> nearest;  // and its least mean distance to another cluster
};

std::vector<PointBlocks> Tiles(const Matrix& points, std::span<const size_t> rows) {
  std::vector<PointBlocks> tiles;
  for (size_t first = 0; first < rows.size(); first += kernels::kTilePoints) {
    tiles.emplace_back(points.cols())
        .Load(points, rows.subspan(first, std::min(kernels::kTilePoints, rows.size() - first)));
  }
  return tiles;
}

std::vector<Cluster> GroupByLabel(const Matrix& points, const Labels& labels, const std::vector<size_t>& rows) {
  std::vector<Cluster> clusters;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (labels[rows[i]] >= clusters.size()) clusters.resize(labels[rows[i]] + 1);
    clusters[labels[rows[i]]].members.push_back(i);
    clusters[labels[rows[i]]].rows.push_back(rows[i]);
  }
  std::erase_if(clusters, [](const Cluster& cluster) { return cluster.members.empty(); });
  for (Cluster& cluster : clusters) {
    const size_t size = cluster.members.size();
    cluster.tiles = Tiles(points, cluster.rows);
    cluster.own.resize(size);
    cluster.nearest.resize(size, std::numeric_limits<double>::infinity());
  }
  return clusters;
}

void SumDistances(const std::vector<PointBlocks>& left, const std::vector<PointBlocks>& right, double* left_sums,
                  double* right_sums) {
  for (size_t i = 0; i < left.size(); ++i) {
    for (size_t j = &left == &right ? i : 0; j < right.size(); ++j) {
      kernels::AddDistanceSums(left[i], right[j], left_sums + i * kernels::kTilePoints,
                               right_sums + j * kernels::kTilePoints);
    }
  }
}

void MeasureWithin(Cluster& cluster) {
  SumDistances(cluster.tiles, cluster.tiles, cluster.own.data(), cluster.own.data());
  for (double& sum : cluster.own) sum /= std::max<size_t>(1, cluster.members.size() - 1);
}

void MeasureBetween(Cluster& left, Cluster& right) {
  std::vector<double> left_sums(left.members.size());
  std::vector<double> right_sums(right.members.size());
  SumDistances(left.tiles, right.tiles, left_sums.data(), right_sums.data());
  const auto lower = [](std::vector<double>& nearest, const std::vector<double>& sums, double share) {
    for (size_t i = 0; i < sums.size(); ++i) nearest[i] = std::min(nearest[i], sums[i] * share);
  };
  lower(left.nearest, left_sums, 1.0 / right.members.size());
  lower(right.nearest, right_sums, 1.0 / left.members.size());
}

// The same for only some members of one side.
void MeasureFrom(const Matrix& points, Cluster& from, const std::vector<size_t>& chosen, const Cluster& to) {
  if (chosen.empty()) return;
  std::vector<size_t> rows(chosen.size());
  for (size_t i = 0; i < chosen.size(); ++i) rows[i] = from.rows[chosen[i]];
  std::vector<double> sums(chosen.size()), unused(to.members.size());
  SumDistances(Tiles(points, rows), to.tiles, sums.data(), unused.data());
  for (size_t i = 0; i < chosen.size(); ++i) {
    from.nearest[chosen[i]] = std::min(from.nearest[chosen[i]], sums[i] / static_cast<double>(to.members.size()));
  }
}

// For each other cluster, the members of cluster `own` to whom it may be the nearest.
std::vector<std::vector<size_t>> Neighbours(const std::vector<Cluster>& clusters, size_t own,
                                            const std::vector<DistanceBounds>& bounds) {
  constexpr float kRoundingAllowance = 1.002F;
  std::vector<std::vector<size_t>> neighbours(clusters.size());
  Matrix lower(clusters.size(), kernels::kTilePoints);
  std::vector<float> upper(kernels::kTilePoints), least_upper;
  size_t first = 0;
  for (const PointBlocks& tile : clusters[own].tiles) {
    least_upper.assign(tile.size(), std::numeric_limits<float>::infinity());
    for (size_t other = 0; other < clusters.size(); ++other) {
      if (other == own) continue;
      bounds[other].Squared(tile, lower.row(other).data(), upper.data());
      for (size_t i = 0; i < tile.size(); ++i) least_upper[i] = std::min(least_upper[i], upper[i]);
    }
    for (size_t other = 0; other < clusters.size(); ++other) {
      if (other == own) continue;
      std::vector<size_t>& members = neighbours[other];
      size_t count = members.size();
      members.resize(count + tile.size());
      for (size_t i = 0; i < tile.size(); ++i) {
        members[count] = first + i;
        count += !(lower(other, i) > kRoundingAllowance * least_upper[i]);
      }
      members.resize(count);
    }
    first += tile.size();
  }
  return neighbours;
}

// Only a member's nearest other cluster counts, and bounds rule out most of the rest. That halves the work, unless the
// clusters are too few or too small to repay them.
void MeasureNearest(const Matrix& points, std::vector<Cluster>& clusters, size_t size) {
  const bool prunes = clusters.size() >= 4 && size >= 150 * clusters.size();
  std::vector<DistanceBounds> bounds;
  std::vector<std::vector<std::vector<size_t>>> neighbours;
  for (size_t i = 0; prunes && i < clusters.size(); ++i) bounds.emplace_back(clusters[i].tiles);
  for (size_t i = 0; prunes && i < clusters.size(); ++i) neighbours.push_back(Neighbours(clusters, i, bounds));
  const auto pairs = [&](size_t from, size_t to) { return neighbours[from][to].size() * clusters[to].members.size(); };
  for (size_t i = 0; i < clusters.size(); ++i) {
    for (size_t j = i + 1; j < clusters.size(); ++j) {
      if (prunes && pairs(i, j) + pairs(j, i) < clusters[i].members.size() * clusters[j].members.size()) {
        MeasureFrom(points, clusters[i], neighbours[i][j], clusters[j]);
        MeasureFrom(points, clusters[j], neighbours[j][i], clusters[i]);
      } else {
        MeasureBetween(clusters[i], clusters[j]);
      }
    }
  }
}

}  // namespace

SilhouetteScore Silhouette(const Matrix& points, const Labels& labels, const SilhouetteOptions& options) {
  SilhouetteScore score{.rows = SampleRows(points.rows(), options.sample_size, options.seed)};
  const size_t size = score.rows.size();
  std::vector<Cluster> clusters = GroupByLabel(points, labels, score.rows);
  if (!Scorable(clusters.size(), size)) return score;
  for (Cluster& cluster : clusters) MeasureWithin(cluster);
  MeasureNearest(points, clusters, size);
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

}  // namespace segue
