#include "learn/birch.h"

#include <algorithm>
#include <utility>

#include "learn/cf_tree.h"
#include "learn/cluster_sums.h"
#include "learn/ward.h"
#include "numeric/distance.h"
#include "numeric/rows.h"

namespace segue {
namespace {

void JoinSubclusters(const BirchOptions& options, BirchClustering& fit) {
  const Subclusters& leaves = fit.subclusters;
  const std::vector<double> weights = options.weighted ? leaves.counts : std::vector<double>(leaves.counts.size(), 1);
  WardGroups groups = JoinByWard(leaves.centres, weights, options.k);
  fit.cluster_of = std::move(groups.labels);
  fit.work += groups.work;

  fit.centres = Matrix(LabelCount(fit.cluster_of), leaves.centres.cols());
  ClusterSums sums(fit.centres.rows(), fit.centres.cols());
  for (size_t i = 0; i < leaves.counts.size(); ++i)
    sums.Add(fit.cluster_of[i], leaves.centres.row(i), leaves.counts[i]);
  sums.MoveCentres(fit.centres);
  fit.sizes = sums.weights();
}

}  // namespace

BirchClustering FitBirch(const Matrix& points, const BirchOptions& options, const Subclusters& earlier) {
  if (points.rows() == 0 && earlier.counts.empty()) return {};
  BirchOptions in_force = options;
  in_force.threshold = std::max(options.threshold, earlier.threshold);
  CfTree tree(points.rows() > 0 ? points.cols() : earlier.centres.cols(), in_force);
  for (size_t i = 0; i < earlier.counts.size(); ++i) {
    tree.Insert(earlier.centres.row(i), earlier.counts[i], earlier.scatters[i]);
  }
  for (size_t row = 0; row < points.rows(); ++row) tree.Insert(points.row(row));

  BirchClustering fit;
  fit.subclusters = tree.Leaves();
  fit.work = tree.work() + points.rows() * fit.subclusters.centres.size();
  JoinSubclusters(options, fit);
  fit.labels = PredictBirch(points, fit.subclusters.centres, fit.cluster_of);
  for (size_t row = 0; row < points.rows(); ++row) {
    fit.inertia += SquaredDistance(points.row(row), fit.centres.row(fit.labels[row]));
  }
  return fit;
}

Labels PredictBirch(const Matrix& points, const Matrix& subcluster_centres, const Labels& cluster_of) {
  Labels labels = AssignNearest(points, subcluster_centres).labels;
  for (int& label : labels) label = cluster_of[label];
  return labels;
}

}  // namespace segue
