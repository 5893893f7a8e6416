#include "deep/network.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace segue {

Network::Network(const std::vector<size_t>& widths, Random& random) {
  for (size_t i = 1; i < widths.size(); ++i) {
    PaddedMatrix& layer = layers_.emplace_back(widths[i - 1] + 1, widths[i]);
    const double bound = 1 / std::sqrt(widths[i - 1]);
    for (size_t row = 0; row < layer.rows(); ++row) {
      for (float& value : layer.row(row)) value = bound * (2 * random.Uniform() - 1);
    }
  }
}

std::optional<Network> Network::FromParameters(const std::vector<size_t>& widths, std::span<const float> parameters) {
  if (widths.size() < 2 || std::ranges::min(widths) < 1 || std::ranges::max(widths) > kMaxWidth) return std::nullopt;
  if (!std::ranges::all_of(parameters, [](float value) { return std::isfinite(value); })) return std::nullopt;
  Network network;
  for (size_t i = 1; i < widths.size(); ++i) {
    const size_t count = (widths[i - 1] + 1) * widths[i];
    if (parameters.size() < count) return std::nullopt;
    network.layers_.emplace_back(widths[i - 1] + 1, widths[i]).CopyFrom(parameters.data());
    parameters = parameters.subspan(count);
  }
  if (!parameters.empty()) return std::nullopt;
  return network;
}

std::vector<float> Network::Parameters() const {
  std::vector<float> parameters;
  for (const PaddedMatrix& layer : layers_) layer.AppendTo(parameters);
  return parameters;
}

std::vector<size_t> Network::Widths() const {
  std::vector<size_t> widths = {inputs()};
  for (const PaddedMatrix& layer : layers_) widths.push_back(layer.cols());
  return widths;
}

void Network::ApplyLayer(size_t layer, const float* input, size_t input_stride, size_t rows, float* output) const {
  const PaddedMatrix& weights = layers_[layer];
  const size_t depth = weights.rows() - 1;
  Multiply({.rows = rows,
            .depth = depth,
            .cols = weights.cols(),
            .left = input,
            .left_row_step = input_stride,
            .right = weights.data(),
            .out = output,
            .bias = weights.row(depth).data(),
            .relu = layer + 1 < layers_.size()});
}

void Network::ApplyBlock(const float* input, size_t rows, float* output) const {
  alignas(PaddedMatrix::kLine * sizeof(float)) float buffers[2][kBlockRows * kMaxWidth];
  size_t stride = inputs();
  for (size_t layer = 0; layer < layers_.size(); ++layer) {
    ApplyLayer(layer, input, stride, rows, buffers[layer % 2]);
    input = buffers[layer % 2];
    stride = layers_[layer].stride();
  }
  for (size_t row = 0; row < rows; ++row) std::copy_n(input + row * stride, outputs(), output + row * outputs());
}

void Network::Apply(std::span<const float> input, std::span<float> output) const {
  ApplyBlock(input.data(), 1, output.data());
}

Matrix Network::Apply(const Matrix& inputs) const {
  Matrix result(inputs.rows(), outputs());
  for (size_t row = 0; row < inputs.rows(); row += kBlockRows) {
    ApplyBlock(inputs.row(row).data(), std::min(kBlockRows, inputs.rows() - row), result.row(row).data());
  }
  return result;
}

Backpropagation::Backpropagation(Network& network, size_t max_rows) : network_(network) {
  for (const PaddedMatrix& weights : network.layers_) {
    layers_.push_back({.output = {max_rows, weights.cols()},
                       .output_gradient = {max_rows, weights.cols()},
                       .gradient = {weights.rows(), weights.cols()},
                       .transposed_weights = {weights.cols(), weights.rows() - 1},
                       .adam = Adam(weights)});
  }
}

const PaddedMatrix& Backpropagation::Forward(const PaddedMatrix& input, size_t rows) {
  input_ = &input;
  rows_ = rows;
  const PaddedMatrix* below = &input;
  for (size_t i = 0; i < layers_.size(); ++i) {
    network_.ApplyLayer(i, below->data(), below->stride(), rows, layers_[i].output.data());
    below = &layers_[i].output;
  }
  return *below;
}

void Backpropagation::Backward(PaddedMatrix* input_gradient) {
  static constexpr float kBiasInput = 1;
  for (size_t i = layers_.size(); i-- > 0;) {
    Layer& layer = layers_[i];
    const PaddedMatrix& below = i > 0 ? layers_[i - 1].output : *input_;
    const PaddedMatrix& above = layer.output_gradient;
    Multiply({.rows = below.cols(),
              .depth = rows_,
              .cols = above.cols(),
              .left = below.data(),
              .left_row_step = 1,
              .left_depth_step = below.stride(),
              .right = above.data(),
              .out = layer.gradient.data()});
    Multiply({.rows = 1,
              .depth = rows_,
              .cols = above.cols(),
              .left = &kBiasInput,
              .left_depth_step = 0,
              .right = above.data(),
              .out = layer.gradient.row(below.cols()).data()});

    PaddedMatrix* passed_down = i > 0 ? &layers_[i - 1].output_gradient : input_gradient;
    if (passed_down == nullptr) return;
    Transpose(network_.layers_[i], layer.transposed_weights);
    Multiply({.rows = rows_,
              .depth = above.cols(),
              .cols = below.cols(),
              .left = above.data(),
              .left_row_step = above.stride(),
              .right = layer.transposed_weights.data(),
              .out = passed_down->data(),
              .gate = i > 0 ? below.data() : nullptr});
  }
}

void Backpropagation::Step(float learning_rate) {
  for (size_t i = 0; i < layers_.size(); ++i) {
    layers_[i].adam.Step(layers_[i].gradient, learning_rate, network_.layers_[i]);
  }
}

std::vector<float> Backpropagation::Gradient() const {
  std::vector<float> gradient;
  for (const Layer& layer : layers_) layer.gradient.AppendTo(gradient);
  return gradient;
}

}  // namespace segue
