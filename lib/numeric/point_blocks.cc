#include "numeric/point_blocks.h"

namespace segue {

template <typename RowAt>
void PointBlocks::Transpose(size_t count, RowAt row_at) {
  Resize(count);
  const size_t dimensions = dimensions_;
  Lanes* block = lanes_.data();
  size_t first = 0;
  for (; first + kWidth <= count; first += kWidth, block += dimensions) {
    for (size_t i = 0; i < dimensions; ++i) {
#pragma GCC unroll 16
      for (size_t lane = 0; lane < kWidth; ++lane) block[i].values[lane] = row_at(first + lane)[i];
    }
  }
  for (; first < count; ++first) Set(first, std::span(row_at(first), dimensions));
}

void PointBlocks::Load(const Matrix& points, size_t first_row, size_t count) {
  const float* start = points.data() + first_row * points.cols();
  Transpose(count, [start, cols = points.cols()](size_t i) { return start + i * cols; });
}

void PointBlocks::Load(const Matrix& points, std::span<const size_t> rows) {
  Transpose(rows.size(),
            [start = points.data(), cols = points.cols(), rows](size_t i) { return start + rows[i] * cols; });
}

}  // namespace segue
