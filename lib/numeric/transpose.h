#pragma once

#include <cstddef>
#include <cstring>

namespace segue {

// The 128-bit vector that every CPU has.
using Four = float __attribute__((vector_size(4 * sizeof(float))));

// Transposes the four values from `first` on of four rows, into rows of `out` that lie `stride` apart.
[[gnu::always_inline]] inline void TransposeFour(const float* const (&rows)[4], size_t first, float* out,
                                                 size_t stride) {
  Four in[4];
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) std::memcpy(&in[i], rows[i] + first, sizeof(Four));
  const Four low[] = {__builtin_shufflevector(in[0], in[1], 0, 4, 1, 5),
                      __builtin_shufflevector(in[2], in[3], 0, 4, 1, 5)};
  const Four high[] = {__builtin_shufflevector(in[0], in[1], 2, 6, 3, 7),
                       __builtin_shufflevector(in[2], in[3], 2, 6, 3, 7)};
  const Four columns[] = {
      __builtin_shufflevector(low[0], low[1], 0, 1, 4, 5), __builtin_shufflevector(low[0], low[1], 2, 3, 6, 7),
      __builtin_shufflevector(high[0], high[1], 0, 1, 4, 5), __builtin_shufflevector(high[0], high[1], 2, 3, 6, 7)};
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) std::memcpy(out + i * stride, &columns[i], sizeof(Four));
}

}  // namespace segue
