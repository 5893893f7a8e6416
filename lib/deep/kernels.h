#pragma once

#include <cstddef>

#include "deep/padded_matrix.h"

// The inner loops of training, in the widest vector code that the CPU has.
namespace segue {

// out (rows x cols) = left (rows x depth) * right (depth x cols). `right`, `out`, `bias` and `gate` are laid out as in
// a PaddedMatrix of `cols` columns. A row's result does not depend on the other rows.
struct Product {
  size_t rows = 0;
  size_t depth = 0;
  size_t cols = 0;
  // left(i, k) is left[i * left_row_step + k * left_depth_step], so a transpose costs nothing.
  const float* left = nullptr;
  size_t left_row_step = 0;
  size_t left_depth_step = 1;
  const float* right = nullptr;
  float* out = nullptr;

  const float* bias = nullptr;  // if set, added to every row
  bool relu = false;
  const float* gate = nullptr;  // if set, the result is zero wherever this is not positive: ReLU's derivative
};

void Multiply(const Product& product);

// Writes the transpose of the first out.cols() rows of `in`.
void Transpose(const PaddedMatrix& in, PaddedMatrix& out);

// Adam (Kingma and Ba, 2015) for one matrix of parameters, with PyTorch's default constants.
class Adam {
 public:
  explicit Adam(const PaddedMatrix& parameters)
      : mean_(parameters.rows(), parameters.cols()), square_(parameters.rows(), parameters.cols()) {}

  void Step(const PaddedMatrix& gradient, float learning_rate, PaddedMatrix& parameters);

 private:
  PaddedMatrix mean_;
  PaddedMatrix square_;
  int steps_ = 0;
};

}  // namespace segue
