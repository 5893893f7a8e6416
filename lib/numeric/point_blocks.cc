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

void PointBlocks::Store(Matrix& points, size_t first_row) const {
  const size_t dimensions = dimensions_, cols = points.cols();
  for (size_t point = 0; point < size_; point += 4) {
    const float* const lanes = at(point);
    float* const rows = points.row(first_row + point).data();
    const size_t count = std::min<size_t>(4, size_ - point);
    size_t i = 0;
    for (; count == 4 && i + 4 <= dimensions; i += 4) {
      TransposeFour({lanes, lanes + kWidth, lanes + 2 * kWidth, lanes + 3 * kWidth}, i * kWidth, rows + i, cols);
    }
    for (; i < dimensions; ++i) {
      for (size_t lane = 0; lane < count; ++lane) rows[lane * cols + i] = lanes[i * kWidth + lane];
    }
  }
}

}  // namespace segue
