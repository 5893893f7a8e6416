#pragma once

#include <cstdint>
#include <vector>

#include "numeric/matrix.h"

namespace segue {

// What every clusterer returns. A fit is a deterministic function of its arguments on one build and CPU type. It takes
// finite points, and gives fewer than k clusters when there are fewer distinct points; no points give no clusters.
// Unless a function says otherwise, no cluster is empty and no two centres are equal.
struct Clustering {
  Matrix centres;
  std::vector<double> sizes;  // the points, or their weight, in each cluster
  Labels labels;
  double inertia = 0;  // the (weighted) sum of squared distances from points to their centres
  int64_t work = 0;    // coordinates compared: a measure of cost that does not depend on the machine's load

  bool operator==(const Clustering&) const = default;
};

}  // namespace segue
