#include "numeric/distance.h"

#include <algorithm>

#include "numeric/kernels.h"
#include "numeric/point_blocks.h"

namespace segue {

Assignment AssignNearest(const Matrix& points, const Matrix& centres) {
  const size_t padded = points.rows() + PointBlocks::kWidth;
  Assignment assignment{Labels(padded), std::vector<float>(padded)};
  PointBlocks tile(points.cols());
  for (size_t first = 0; first < points.rows(); first += kernels::kTilePoints) {
    tile.Load(points, first, std::min(kernels::kTilePoints, points.rows() - first));
    kernels::NearestCentres(tile, centres, &assignment.labels[first], &assignment.squared_distances[first]);
  }
  assignment.labels.resize(points.rows());
  assignment.squared_distances.resize(points.rows());
  return assignment;
}

}  // namespace segue
