#pragma once

#include <span>
#include <vector>

#include "numeric/matrix.h"
#include "numeric/point_blocks.h"

namespace segue {

// Bounds the mean distance from any point to a cloud of points, from a few of the cloud's moments. With Y the squared
// distance, that mean lies between E[Y]^1.5 / E[Y^2]^0.5 (Hölder's inequality) and E[Y]^0.5 (Jensen's).
class DistanceBounds {
 public:
  // There is at least one point.
  explicit DistanceBounds(std::span<const PointBlocks> cloud);

  // Writes the squares of both bounds for each point, into arrays of the points' padded size. Where the arithmetic
  // fails, as when all the points coincide, the lower is NaN.
  void Squared(const PointBlocks& points, float* lower, float* upper) const;

  // With z a point of the cloud less their mean.
  struct Moments {
    // The mean is kept from one of the points, so that a cloud far from zero loses no precision.
    std::vector<float> origin, mean;
    float spread = 0;  // E|z|^2
    Matrix products;   // the lower triangle of E[w w'], where w is z followed by |z|^2
  };

 private:
  Moments moments_;
};

}  // namespace segue
