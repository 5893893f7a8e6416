#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "numeric/matrix.h"

namespace segue {

// Points laid out for vector code: in blocks of kWidth, each holding its points' first coordinates, then their second
// coordinates, and so on. A vector lane is then a point, however few the dimensions. The last block's spare lanes hold
// finite values of no meaning.
class PointBlocks {
 public:
  static constexpr size_t kWidth = 16;

  explicit PointBlocks(size_t dimensions) : dimensions_(dimensions) {}
  explicit PointBlocks(const Matrix& points) : dimensions_(points.cols()) { Load(points, 0, points.rows()); }

  // These replace the contents, and reuse the storage.
  void Load(const Matrix& points, size_t first_row, size_t count);
  void Load(const Matrix& points, std::span<const size_t> rows);

  // Copies the points into the first columns of the rows from `first_row` on.
  void Store(Matrix& points, size_t first_row) const;

  void Resize(size_t size) { Reshape(dimensions_, size); }
  // Storage never shrinks, since growing it again would mean clearing it.
  void Reshape(size_t dimensions, size_t size) {
    dimensions_ = dimensions;
    size_ = size;
    lanes_.resize(std::max(lanes_.size(), padded_size() / kWidth * dimensions_));
  }
  template <typename T>
  void Set(size_t point, std::span<const T> coordinates) {
    Lanes* block = lanes_.data() + point / kWidth * dimensions_;
    for (size_t i = 0; i < dimensions_; ++i) block[i].values[point % kWidth] = static_cast<float>(coordinates[i]);
  }

  size_t size() const { return size_; }
  size_t padded_size() const { return (size_ + kWidth - 1) / kWidth * kWidth; }
  size_t dimensions() const { return dimensions_; }
  // The point's first coordinate. The others follow kWidth apart.
  const float* at(size_t point) const {
    return reinterpret_cast<const float*>(lanes_.data()) + point / kWidth * kWidth * dimensions_ + point % kWidth;
  }
  float* at(size_t point) { return const_cast<float*>(std::as_const(*this).at(point)); }

 private:
  struct alignas(kWidth * sizeof(float)) Lanes {
    float values[kWidth];
  };

  template <typename RowAt>
  void Transpose(size_t count, RowAt row_at);

  size_t dimensions_;
  size_t size_ = 0;
  std::vector<Lanes> lanes_;
};

}  // namespace segue
