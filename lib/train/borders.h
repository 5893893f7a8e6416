#pragma once

#include <span>
#include <vector>

#include "numeric/matrix.h"

// Moves prototypes so that their borders serve what the gate rewards, which k-means only approximates.
namespace segue {

// The same customers, seen three ways. Each matrix has at most five columns.
struct Terrain {
  Matrix points;                // where they are assigned: to the nearest prototype
  Matrix space;                 // where separation is measured
  std::vector<float> forecast;  // with variance 1, or all zero
  Matrix earlier;               // the first customers' points a window ago; may be empty
};

// The objective is
//   foresight_weight * (the share of the forecast's variance that lies between clusters)
//   + separation_weight * separation - shortfall_weight * max(0, separation lost - separation_to_spare)
//   - migration_weight * (the share of customers who leave their home cluster)
//   - wandering_weight * (the share whose earlier point lies in another cluster)
// with a push for any cluster below `min_share`. Separation is the silhouette with root-mean-square distances in place
// of mean ones, which takes linear time.
struct BorderGoals {
  double foresight_weight = 0;
  double separation_weight = 1;
  double separation_to_spare = 0;  // negative if the start falls short
  double shortfall_weight = 0;
  double migration_weight = 0;
  double wandering_weight = 0;
  double min_share = 0;
};

// Gradient ascent with soft memberships, from 2 to 32 `prototypes`. `homes` is empty, or has each customer's home
// cluster, with -1 for none. The first step moves a prototype by about `stride`, and later ones by less.
Matrix ShapeBorders(const Terrain& terrain, Matrix prototypes, std::span<const int> homes, const BorderGoals& goals,
                    int steps, float stride);

}  // namespace segue
