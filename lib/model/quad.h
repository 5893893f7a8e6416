#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <type_traits>

// Four floats at a time, which every 64-bit CPU can do. One customer has too few features to fill wider vectors.
namespace segue {

using Quad = float __attribute__((vector_size(16)));
inline constexpr size_t kQuadLanes = 4;

// These serve doubles and quads alike.
template <typename Number>
Number Min(Number a, Number b) {
  return a < b ? a : b;
}
template <typename Number>
Number Max(Number a, Number b) {
  return a > b ? a : b;
}
template <typename Number>
Number Constant(double value) {
  return Number{} + static_cast<std::conditional_t<std::is_same_v<Number, double>, double, float>>(value);
}

inline float Sum(Quad quad) { return (quad[0] + quad[2]) + (quad[1] + quad[3]); }

// The natural logarithm of finite values of at least 1, to about float precision. Four calls of std::log take five
// times as long, and would be most of the cost of assigning a customer.
inline Quad LogOf(Quad x) {
  using Bits = int32_t __attribute__((vector_size(16)));
  // x = m * 2^e with m in [sqrt(1/2), sqrt(2)), and log m = 2 atanh(s) for s = (m - 1) / (m + 1).
  const Bits bits = std::bit_cast<Bits>(x);
  const Bits exponent = (bits - std::bit_cast<int32_t>(std::numbers::sqrt2_v<float> / 2)) >> 23;
  const Quad mantissa = std::bit_cast<Quad>(bits - (exponent << 23));
  const Quad s = (mantissa - 1) / (mantissa + 1);
  const Quad square = s * s;
  const Quad series = 2 + square * (2.F / 3 + square * (2.F / 5 + square * (2.F / 7)));
  return __builtin_convertvector(exponent, Quad) * std::numbers::ln2_v<float> + s * series;
}

}  // namespace segue
