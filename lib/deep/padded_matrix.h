#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace segue {

// A row-major matrix whose rows start on cache lines, so that the kernels load and store only whole vectors.
// The padding starts as zeros, and every kernel maps zero padding to zero padding.
class PaddedMatrix {
 public:
  static constexpr size_t kLine = 16;  // floats
  static constexpr size_t Stride(size_t cols) { return (cols + kLine - 1) / kLine * kLine; }

  PaddedMatrix() = default;
  PaddedMatrix(size_t rows, size_t cols) : rows_(rows), cols_(cols), lines_(rows * Stride(cols) / kLine) {}

  size_t rows() const { return rows_; }
  size_t cols() const { return cols_; }
  size_t stride() const { return Stride(cols_); }
  float* data() { return reinterpret_cast<float*>(lines_.data()); }
  const float* data() const { return reinterpret_cast<const float*>(lines_.data()); }

  float& operator()(size_t row, size_t col) { return data()[row * stride() + col]; }
  float operator()(size_t row, size_t col) const { return data()[row * stride() + col]; }
  std::span<float> row(size_t row) { return {data() + row * stride(), cols_}; }
  std::span<const float> row(size_t row) const { return {data() + row * stride(), cols_}; }

  // Without the padding, row by row.
  void AppendTo(std::vector<float>& values) const {
    for (size_t i = 0; i < rows_; ++i) values.insert(values.end(), row(i).begin(), row(i).end());
  }
  // Reads rows() x cols() values.
  void CopyFrom(const float* values) {
    for (size_t i = 0; i < rows_; ++i) {
      for (float& value : row(i)) value = *values++;
    }
  }

 private:
  struct alignas(kLine * sizeof(float)) Line {
    float values[kLine];
  };

  size_t rows_ = 0;
  size_t cols_ = 0;
  std::vector<Line> lines_;
};

}  // namespace segue
