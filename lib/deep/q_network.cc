#include "deep/q_network.h"

#include <algorithm>
#include <tuple>

namespace segue {
namespace {

constexpr size_t kStateSize = std::tuple_size_v<QNetwork::State>;

}  // namespace

QNetwork::QNetwork(const Choices& head_sizes, float discount, Random& random)
    : head_starts_{0, head_sizes[0], head_sizes[0] + head_sizes[1], head_sizes[0] + head_sizes[1] + head_sizes[2]},
      discount_(discount),
      network_({kStateSize, 64, 64, head_starts_.back()}, random),
      frozen_(network_),
      backpropagation_(network_, kMaxBatch) {}

QNetwork::Choices QNetwork::Best(const State& state) const {
  std::vector<float> values(network_.outputs());
  network_.Apply(state, values);
  Choices best;
  for (size_t head = 0; head < kHeads; ++head) {
    const float* first = values.data() + head_starts_[head];
    best[head] = std::max_element(first, first + head_starts_[head + 1] - head_starts_[head]) - first;
  }
  return best;
}

void QNetwork::Learn(std::span<const Transition> batch, float learning_rate) {
  PaddedMatrix states(batch.size(), kStateSize);
  for (size_t i = 0; i < batch.size(); ++i) std::ranges::copy(batch[i].state, states.row(i).begin());
  const PaddedMatrix& values = backpropagation_.Forward(states, batch.size());

  PaddedMatrix& gradient = backpropagation_.output_gradient();
  std::vector<float> next_values(network_.outputs());
  for (size_t i = 0; i < batch.size(); ++i) {
    frozen_.Apply(batch[i].next, next_values);
    std::ranges::fill(gradient.row(i), 0);
    for (size_t head = 0; head < kHeads; ++head) {
      const float future =
          *std::max_element(next_values.data() + head_starts_[head], next_values.data() + head_starts_[head + 1]);
      const size_t chosen = head_starts_[head] + batch[i].choices[head];
      gradient(i, chosen) = 2 * (values(i, chosen) - batch[i].reward - discount_ * future) / (batch.size() * kHeads);
    }
  }
  backpropagation_.Backward();
  backpropagation_.Step(learning_rate);
}

}  // namespace segue
