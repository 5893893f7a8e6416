#pragma once

#include <span>
#include <vector>

#include "numeric/point_blocks.h"

namespace segue {

// What some examples add to a step of Newton's method. The terms are 1, each input x, and each max(0, x).
struct NewtonSums {
  Matrix gram;              // the terms' products, weighted by the fit's variance; only the lower triangle holds
  std::vector<float> pull;  // the terms times the residual
};

// Of the first `count` examples, in vector code chosen at run time. `targets` has the inputs' padded size.
NewtonSums SumForNewton(const PointBlocks& inputs, const float* targets, size_t count,
                        std::span<const float> coefficients, bool logistic);

}  // namespace segue
