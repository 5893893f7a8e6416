#include "deep/kernels.h"

#include <cmath>

#include "numeric/transpose.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "deep/kernels.cc"
#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace segue::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, PaddedMatrix::kLine>;
using Vector = hn::Vec<Tag>;
constexpr size_t kLanes = hn::MaxLanes(Tag());

// A tile of the product, summed in registers.
template <size_t kRows, size_t kVectors>
HWY_INLINE void MultiplyTile(const Product& p, size_t stride, size_t row, size_t col) {
  const Tag d;
  Vector sums[kRows][kVectors];
  HWY_UNROLL(8) for (size_t r = 0; r < kRows; ++r) {
    HWY_UNROLL(4) for (size_t v = 0; v < kVectors; ++v) {
      sums[r][v] = p.bias != nullptr ? hn::Load(d, p.bias + col + v * kLanes) : hn::Zero(d);
    }
  }
  const float* left = p.left + row * p.left_row_step;
  const float* right = p.right + col;
  for (size_t k = 0; k < p.depth; ++k, left += p.left_depth_step, right += stride) {
    HWY_UNROLL(8) for (size_t r = 0; r < kRows; ++r) {
      const Vector factor = hn::Set(d, left[r * p.left_row_step]);
      HWY_UNROLL(4) for (size_t v = 0; v < kVectors; ++v) {
        sums[r][v] = hn::MulAdd(factor, hn::Load(d, right + v * kLanes), sums[r][v]);
      }
    }
  }
  HWY_UNROLL(8) for (size_t r = 0; r < kRows; ++r) {
    HWY_UNROLL(4) for (size_t v = 0; v < kVectors; ++v) {
      const size_t at = (row + r) * stride + col + v * kLanes;
      Vector sum = sums[r][v];
      if (p.relu) sum = hn::Max(sum, hn::Zero(d));
      if (p.gate != nullptr) sum = hn::IfThenElseZero(hn::Gt(hn::Load(d, p.gate + at), hn::Zero(d)), sum);
      hn::Store(sum, d, p.out + at);
    }
  }
}

// Covers the rows from `row` on, kRows at a time and then the rest in one smaller tile.
template <size_t kRows, size_t kVectors>
HWY_INLINE void MultiplyRows(const Product& p, size_t stride, size_t row, size_t col) {
  for (; row + kRows <= p.rows; row += kRows) MultiplyTile<kRows, kVectors>(p, stride, row, col);
  if constexpr (kRows > 1) {
    if (row < p.rows) MultiplyRows<kRows - 1, kVectors>(p, stride, row, col);
  }
}

// Covers as many columns from `col` as it can with tiles of one shape, and returns the first that is left.
template <size_t kRows, size_t kVectors>
HWY_NOINLINE size_t MultiplyColumns(const Product& product, size_t col) {
  const Product p = product;  // a copy that the stores cannot alias
  const size_t stride = PaddedMatrix::Stride(p.cols);
  for (; col + (kVectors - 1) * kLanes < p.cols; col += kVectors * kLanes) {
    MultiplyRows<kRows, kVectors>(p, stride, 0, col);
  }
  return col;
}

}  // namespace

void MultiplyKernel(const Product& product) {
  // Only AVX-512 is sure to have registers for sixteen sums. The others have them for twelve.
  size_t col = 0;
  if constexpr (kLanes == 16) col = MultiplyColumns<4, 4>(product, col);
  col = MultiplyColumns<6, 2>(product, col);
  MultiplyColumns<8, 1>(product, col);
}

void AdamKernel(const float* gradient, size_t count, int steps, float learning_rate, float* mean, float* square,
                float* parameters) {
  constexpr double kBeta1 = 0.9;
  constexpr double kBeta2 = 0.999;
  const Tag d;
  const Vector step = hn::Set(d, learning_rate / (1 - std::pow(kBeta1, steps)));
  const Vector unbias = hn::Set(d, 1 / std::sqrt(1 - std::pow(kBeta2, steps)));
  // A dead unit's averages would otherwise decay into denormal numbers, which many CPUs handle very slowly.
  const auto flush = [d](Vector x) HWY_ATTR { return hn::IfThenZeroElse(hn::Lt(hn::Abs(x), hn::Set(d, 1e-30F)), x); };
  for (size_t i = 0; i < count; i += kLanes) {
    const Vector g = hn::Load(d, gradient + i);
    const Vector old_m = hn::Load(d, mean + i);
    const Vector old_v = hn::Load(d, square + i);
    const Vector m = flush(hn::MulAdd(hn::Set(d, 1 - kBeta1), hn::Sub(g, old_m), old_m));
    const Vector v = flush(hn::MulAdd(hn::Set(d, 1 - kBeta2), hn::MulSub(g, g, old_v), old_v));
    const Vector change = hn::Div(m, hn::MulAdd(hn::Sqrt(v), unbias, hn::Set(d, 1e-8F)));
    hn::Store(m, d, mean + i);
    hn::Store(v, d, square + i);
    hn::Store(hn::NegMulAdd(step, change, hn::Load(d, parameters + i)), d, parameters + i);
  }
}

}  // namespace segue::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace segue {

HWY_EXPORT(MultiplyKernel);
HWY_EXPORT(AdamKernel);

void Multiply(const Product& product) { HWY_DYNAMIC_DISPATCH(MultiplyKernel)(product); }

void Adam::Step(const PaddedMatrix& gradient, float learning_rate, PaddedMatrix& parameters) {
  HWY_DYNAMIC_DISPATCH(AdamKernel)(gradient.data(), gradient.rows() * gradient.stride(), ++steps_, learning_rate,
                                   mean_.data(), square_.data(), parameters.data());
}

void Transpose(const PaddedMatrix& in, PaddedMatrix& out) {
  const size_t block_rows = out.cols() / 4 * 4;
  const size_t block_cols = in.cols() / 4 * 4;
  const size_t in_step = in.stride();
  const size_t out_step = out.stride();
  for (size_t col = 0; col < block_cols; col += 4) {
    const float* from = in.data();
    float* const to = out.row(col).data();
    for (size_t row = 0; row < block_rows; row += 4, from += 4 * in_step) {
      TransposeFour({from, from + in_step, from + 2 * in_step, from + 3 * in_step}, col, to + row, out_step);
    }
  }
  for (size_t col = 0; col < in.cols(); ++col) {
    for (size_t row = col < block_cols ? block_rows : 0; row < out.cols(); ++row) out(col, row) = in(row, col);
  }
}

}  // namespace segue
#endif
