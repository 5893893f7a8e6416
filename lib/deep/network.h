#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "base/random.h"
#include "deep/kernels.h"
#include "deep/padded_matrix.h"
#include "numeric/matrix.h"

namespace segue {

// Fully connected layers with ReLU between them and a linear output. Const methods are thread-safe.
class Network {
 public:
  static constexpr size_t kMaxWidth = 256;

  Network() = default;
  // `widths` runs from the inputs to the outputs, each from 1 to kMaxWidth. Initialised as PyTorch's Linear is.
  Network(const std::vector<size_t>& widths, Random& random);
  // Nothing unless the widths are within limits and the parameters are finite and as many as they call for.
  static std::optional<Network> FromParameters(const std::vector<size_t>& widths, std::span<const float> parameters);

  // For each layer, its inputs x outputs weights row by row, then its biases.
  std::vector<float> Parameters() const;
  std::vector<size_t> Widths() const;
  size_t inputs() const { return layers_.front().rows() - 1; }
  size_t outputs() const { return layers_.back().cols(); }

  // Does not allocate, and gives the same bits as the batch form.
  void Apply(std::span<const float> input, std::span<float> output) const;
  Matrix Apply(const Matrix& inputs) const;

 private:
  friend class Backpropagation;

  void ApplyLayer(size_t layer, const float* input, size_t input_stride, size_t rows, float* output) const;
  // `rows` x `inputs()` values in, and `rows` x `outputs()` out. `rows` is at most kBlockRows.
  void ApplyBlock(const float* input, size_t rows, float* output) const;
  static constexpr size_t kBlockRows = 16;

  std::vector<PaddedMatrix> layers_;  // a row of weights for each input, then a row of biases
};

// Trains a network, which must outlive it: Forward, fill output_gradient(), Backward, Step.
class Backpropagation {
 public:
  Backpropagation(Network& network, size_t max_rows);

  // Uses the first `rows` rows of `input`, which must stay unchanged until Backward returns.
  const PaddedMatrix& Forward(const PaddedMatrix& input, size_t rows);
  // The loss's derivative by each output.
  PaddedMatrix& output_gradient() { return layers_.back().output_gradient; }
  // Finds the gradient of the parameters and, if asked, of the inputs.
  void Backward(PaddedMatrix* input_gradient = nullptr);
  void Step(float learning_rate);

  // In the order of Network::Parameters.
  std::vector<float> Gradient() const;

 private:
  struct Layer {
    PaddedMatrix output;
    PaddedMatrix output_gradient;  // before the ReLU
    PaddedMatrix gradient;
    PaddedMatrix transposed_weights;
    Adam adam;
  };

  Network& network_;
  std::vector<Layer> layers_;
  const PaddedMatrix* input_ = nullptr;
  size_t rows_ = 0;
};

}  // namespace segue
