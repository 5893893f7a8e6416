#pragma once

#include <cstddef>
#include <cstdint>

#include "base/random.h"
#include "numeric/agreement.h"
#include "numeric/matrix.h"

namespace segue {

struct Blobs {
  Matrix points;
  Labels truth;
};

// Normal groups of unit spread, `gap` apart along the first axis.
inline Blobs MakeBlobs(size_t rows, size_t cols, int groups, double gap, uint64_t seed) {
  Random random(seed);
  Blobs blobs{Matrix(rows, cols), Labels(rows)};
  for (size_t row = 0; row < rows; ++row) {
    blobs.truth[row] = random.Below(groups);
    for (float& value : blobs.points.row(row)) value = random.Normal();
    blobs.points(row, 0) += gap * blobs.truth[row];
  }
  return blobs;
}

inline double Agreement(const Labels& a, const Labels& b) { return AdjustedRandIndex(CrossTabulate(a, b)); }

}  // namespace segue
