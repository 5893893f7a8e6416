#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "numeric/matrix.h"

// Euclidean distances. They are sums of squared differences, so points far from the origin lose no precision.
namespace segue {

// Of two spans or vectors, in the wider of their precisions.
template <typename A, typename B>
auto SquaredDistance(const A& a, const B& b) {
  decltype(a[0] - b[0]) sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

struct Nearest {
  int index = 0;
  float squared_distance = std::numeric_limits<float>::infinity();
};

// For one point, without allocating. Ties go to the lower index. `centres` is not empty.
inline Nearest NearestCentre(std::span<const float> point, const Matrix& centres) {
  Nearest nearest;
  for (size_t centre = 0; centre < centres.rows(); ++centre) {
    const float squared = SquaredDistance(point, centres.row(centre));
    if (squared < nearest.squared_distance) nearest = {static_cast<int>(centre), squared};
  }
  return nearest;
}

struct Assignment {
  Labels labels;
  std::vector<float> squared_distances;
};

// NearestCentre for every row, in vector code. The two may round differently, and so break a near tie differently.
Assignment AssignNearest(const Matrix& points, const Matrix& centres);

}  // namespace segue
