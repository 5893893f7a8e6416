#pragma once

#include <cstdint>
#include <vector>

#include "numeric/matrix.h"

namespace segue {

struct WardGroups {
  Labels labels;  // numbered in order of first appearance
  int64_t work = 0;
};

// Agglomerative clustering into k groups, or one for each distinct point if that is fewer. Each step joins the two
// groups that add the least inertia. Takes quadratic time and linear memory. `weights` are positive, one for each
// point.
WardGroups JoinByWard(const Matrix& points, std::vector<double> weights, int k);

}  // namespace segue
