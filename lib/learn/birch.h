#pragma once

#include <cstdint>
#include <vector>

#include "learn/clustering.h"

// BIRCH (Zhang, Ramakrishnan and Livny): one pass summarises the points as small subclusters, and a global step joins
// those into k clusters by Ward's method.
namespace segue {

struct BirchOptions {
  int k = 8;
  double threshold = 0.5;  // the greatest root-mean-square radius of a subcluster
  int branching = 50;      // the most entries of a node
  // Beyond this many, the threshold is raised and the tree rebuilt from its own subclusters.
  int max_subclusters = 2048;
  // Whether the global step weighs a subcluster by its points. Off, each counts once, as in scikit-learn, which tends
  // to give outliers a cluster of their own.
  bool weighted = false;
};

// The tree's leaves: all that a partial fit needs.
struct Subclusters {
  Matrix centres;
  std::vector<double> counts;
  std::vector<double> scatters;  // each the sum of its points' squared distances from its centre
  double threshold = 0;          // in force: the option's, unless it had to be raised

  bool operator==(const Subclusters&) const = default;
};

// A point belongs to the cluster of its nearest subcluster, which need not be that of its nearest centre. There are
// fewer than k clusters when there are fewer subclusters. `centres` and `sizes` describe all the points absorbed so
// far, as the tree grouped them, so a cluster may be nearest to none of `points`.
struct BirchClustering : Clustering {
  Subclusters subclusters;
  Labels cluster_of;  // for each subcluster
};

// With `earlier` it is a partial fit: `points` are added to those subclusters, and the global step is run again.
BirchClustering FitBirch(const Matrix& points, const BirchOptions& options, const Subclusters& earlier = {});

Labels PredictBirch(const Matrix& points, const Matrix& subcluster_centres, const Labels& cluster_of);

}  // namespace segue
