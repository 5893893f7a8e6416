#pragma once

#include <cstddef>
#include <vector>

#include "numeric/matrix.h"

namespace segue {

struct Projection {
  Matrix axes;                          // one unit vector a row, signed so that its largest entry is positive
  std::vector<double> variance_shares;  // falling
  Matrix coordinates;                   // of each point, from the mean
};

// Principal component analysis. Axes beyond the number of columns are zero. `points` must not be empty.
Projection ProjectOnPrincipalAxes(const Matrix& points, size_t axes);

}  // namespace segue
