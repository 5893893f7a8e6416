#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "base/random.h"
#include "deep/network.h"

namespace segue {

// A Q-network with a shared 64-64 trunk and one head for each part of an action, so that its outputs number the sum
// of the parts' choices and not their product.
class QNetwork {
 public:
  static constexpr size_t kHeads = 3;
  static constexpr size_t kMaxBatch = 32;
  using State = std::array<float, 5>;
  using Choices = std::array<size_t, kHeads>;  // an index for each head

  struct Transition {
    State state;
    Choices choices;
    float reward;
    State next;
  };

  QNetwork(const Choices& head_sizes, float discount, Random& random);
  QNetwork(const QNetwork&) = delete;
  QNetwork& operator=(const QNetwork&) = delete;

  // The highest-valued choice of each head.
  Choices Best(const State& state) const;

  // Takes one Adam step on the mean, over transitions and heads, of
  // (Q(state, choice) - reward - discount * max frozen Q(next, .))^2.
  void Learn(std::span<const Transition> batch, float learning_rate);
  // Makes the present network the frozen one.
  void Freeze() { frozen_ = network_; }

  const Network& network() const { return network_; }
  // Of the latest Learn.
  std::vector<float> Gradient() const { return backpropagation_.Gradient(); }

 private:
  std::array<size_t, kHeads + 1> head_starts_;
  float discount_;
  Network network_;
  Network frozen_;
  Backpropagation backpropagation_;
};

}  // namespace segue
