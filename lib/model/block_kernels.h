#pragma once

#include <span>

#include "model/measures.h"
#include "numeric/point_blocks.h"

// A model's arithmetic for many customers at once, in vector code chosen at run time. It rounds a little differently
// from that for one customer.
namespace segue::blocks {

struct Axis {
  Measure measure;
  bool log;
  float lower, upper, mean, inverse_scale;
};

// A linear term in a scaled axis, with another slope above the mean.
struct Slopes {
  float chance, chance_above, size, size_above;
};

// `scaled` has a dimension for each axis, and the size of `measures`.
void Scale(const PointBlocks& measures, std::span<const Axis> axes, PointBlocks& scaled);

// The logistic chance times the size. `expected` has the blocks' padded size.
void Expect(const PointBlocks& scaled, std::span<const Slopes> slopes, float chance, float size, float* expected);

}  // namespace segue::blocks
