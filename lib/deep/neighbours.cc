#include <algorithm>
#include <nanoflann.hpp>
#include <vector>

#include "deep/graph.h"

namespace segue {
namespace {

// The interface that nanoflann reads points through.
struct PointSource {
  const Matrix& points;

  size_t kdtree_get_point_count() const { return points.rows(); }
  float kdtree_get_pt(size_t row, size_t col) const { return points(row, col); }
  template <typename Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
};

}  // namespace

Neighbours NearestNeighbours(const Matrix& points, size_t count) {
  const PointSource source{points};
  const nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Adaptor<float, PointSource>, PointSource> tree(
      points.cols(), source, nanoflann::KDTreeSingleIndexAdaptorParams(32));
  Neighbours neighbours(points.rows(), std::min(count, points.rows()));
  std::vector<float> distances(neighbours.cols());
  for (size_t row = 0; row < points.rows(); ++row) {
    tree.knnSearch(points.row(row).data(), neighbours.cols(), neighbours.row(row).data(), distances.data());
  }
  return neighbours;
}

}  // namespace segue
