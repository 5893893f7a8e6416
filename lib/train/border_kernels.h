#pragma once

#include <cstddef>

#include "numeric/matrix.h"
#include "numeric/point_blocks.h"

// The passes over all customers within ShapeBorders, in vector code chosen at run time.
namespace segue::borders {

inline constexpr size_t kMaxClusters = 32;
inline constexpr size_t kMaxDimensions = 5;

// The same customers in each, and a whole number of blocks of them.
struct Customers {
  PointBlocks points;
  PointBlocks space;
  PointBlocks traits;  // the forecast, then the home cluster
};

// The columns of a matrix with a row for each cluster. Coordinates in the space follow from kPlace on.
enum Column : size_t { kSize, kForecast, kSpread, kPlace };

// Sets each customer's `shares` in the clusters: a softmax of minus the squared distances, over `softness`. Returns,
// for each cluster, the share-weighted sums of 1, the forecast, the squared norm in the space, and the place in it.
Matrix SumMembers(const Customers& customers, const Matrix& prototypes, float softness, PointBlocks& shares);

// What it is worth for a customer to be in a cluster, besides the worth of their own silhouette there.
struct Worth {
  float foresight = 0;   // times minus the squared gap between their forecast and the cluster's mean
  float separation = 0;  // times their silhouette
  float home = 0;
  // For each cluster: a constant, the coefficient of the squared distance from its mean, and those of the place.
  // The last two carry the customer's effect on everyone else's silhouette. Column kForecast is unused.
  Matrix terms;
};

struct Slopes {
  // For each cluster, the sum over customers of pull * (1, point), pull being the derivative of their expected worth
  // by that cluster's logit.
  Matrix pulls;
  // For each cluster, the sum of e * (1, place), e being the derivative of a customer's expected silhouette by their
  // mean squared distance from that cluster.
  Matrix sensitivities;
  double separation = 0;  // the sum of the customers' silhouettes in their likeliest clusters
};

// `means` has each cluster's mean forecast, its mean squared radius and its centre, by Column.
Slopes MeasureSlopes(const Customers& customers, const PointBlocks& shares, const Matrix& means, const Worth& worth);

// Adds to `pulls` those of `worth` times each customer's chance of being in the same cluster at their `earlier` point
// as now. `earlier` has the first of the customers, in whole blocks.
void AddStayingPulls(const Customers& customers, const PointBlocks& shares, const PointBlocks& earlier,
                     const Matrix& prototypes, float softness, float worth, Matrix& pulls);

}  // namespace segue::borders
