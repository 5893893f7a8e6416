#include "numeric/point_blocks.h"

#include <cstring>

#include "numeric/transpose.h"

namespace segue {

template <typename RowAt>
void PointBlocks::Transpose(size_t count, RowAt row_at) {
  Resize(count);
  const size_t dimensions = dimensions_;
  Lanes* block = lanes_.data();
  size_t first = 0;
  for (; first + kWidth <= count; first += kWidth, block += dimensions) {
    for (size_t lane = 0; lane < kWidth; lane += 4) {
      const size_t point = first + lane;
      const float* const rows[] = {row_at(point), row_at(point + 1), row_at(point + 2), row_at(point + 3)};
      size_t i = 0;
      for (; i + 4 <= dimensions; i += 4) TransposeFour(rows, i, reinterpret_cast<float*>(block + i) + lane, kWidth);
      for (; i < dimensions; ++i) {
        const Four column{rows[0][i], rows[1][i], rows[2][i], rows[3][i]};
        std::memcpy(&block[i].values[lane], &column, sizeof column);
      }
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
