#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace segue {

// A dense row-major matrix: one row a point. It keeps Eigen out of headers; map `data()` where algebra is needed.
template <typename T>
class BasicMatrix {
 public:
  BasicMatrix() = default;
  BasicMatrix(size_t rows, size_t cols, T fill = 0) : rows_(rows), cols_(cols), values_(rows * cols, fill) {}

  size_t rows() const { return rows_; }
  size_t cols() const { return cols_; }
  size_t size() const { return values_.size(); }
  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }

  T& operator()(size_t row, size_t col) { return values_[row * cols_ + col]; }
  T operator()(size_t row, size_t col) const { return values_[row * cols_ + col]; }
  std::span<T> row(size_t row) { return {data() + row * cols_, cols_}; }
  std::span<const T> row(size_t row) const { return {data() + row * cols_, cols_}; }

  void AppendRow(std::span<const T> values) {
    cols_ = values.size();
    values_.insert(values_.end(), values.begin(), values.end());
    ++rows_;
  }

  bool operator==(const BasicMatrix&) const = default;

 private:
  size_t rows_ = 0;
  size_t cols_ = 0;
  std::vector<T> values_;
};

using Matrix = BasicMatrix<float>;

// A cluster or class index from zero, for each row of a matrix.
using Labels = std::vector<int>;

}  // namespace segue
