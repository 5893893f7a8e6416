#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <utility>

#include "base/hash.h"

namespace segue {

// A small seeded generator. Unlike the standard distributions, its draws are the same with every standard library.
class Random {
 public:
  using result_type = uint64_t;

  explicit Random(uint64_t seed) : seed_(seed) {}

  static constexpr uint64_t min() { return 0; }
  static constexpr uint64_t max() { return UINT64_MAX; }
  uint64_t operator()() { return MixHash(seed_, draws_++); }

  // In [0, 1).
  double Uniform() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }
  // In [0, bound).
  size_t Below(size_t bound) { return static_cast<size_t>((static_cast<__uint128_t>((*this)()) * bound) >> 64); }
  double Normal() {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

  template <typename Range>
  void Shuffle(Range& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[Below(i)]);
  }

 private:
  uint64_t seed_;
  uint64_t draws_ = 0;
};

}  // namespace segue
