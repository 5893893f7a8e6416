#include "train/regression_kernel.h"

#include <algorithm>

// Highway includes this file again for each instruction set, so the order matters.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/regression_kernel.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace segue::regression::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A lane is an example.
constexpr size_t kWidth = PointBlocks::kWidth;
constexpr hn::CappedTag<float, kWidth> kTag;
using Floats = hn::Vec<decltype(kTag)>;
constexpr size_t kLanes = hn::MaxLanes(kTag);
constexpr size_t kTile = 160;  // examples, whose terms fit the first-level cache
// Twelve sums and their factors fill AVX2's registers.
constexpr size_t kRows = 3, kCols = 4;

HWY_INLINE float Total(Floats values) { return hn::GetLane(hn::SumOfLanes(kTag, values)); }

// Adds a vector of examples to `pulls`, and writes their terms, times the fit's standard deviation, to `terms`.
HWY_INLINE void Weigh(const float* inputs, const float* targets, size_t live, std::span<const float> coefficients,
                      bool logistic, float* terms, float* pulls) {
  const size_t width = coefficients.size() / 2;
  const Floats one = hn::Set(kTag, 1), zero = hn::Zero(kTag), limit = hn::Set(kTag, 40);
  Floats fitted = hn::Set(kTag, coefficients[0]), above = zero, deviation = one;
  for (size_t i = 0; i < width; ++i) {
    const Floats x = hn::Load(kTag, inputs + i * kWidth);
    fitted = hn::MulAdd(x, hn::Set(kTag, coefficients[1 + i]), fitted);
    above = hn::MulAdd(hn::Max(x, zero), hn::Set(kTag, coefficients[1 + width + i]), above);
  }
  fitted += above;
  if (logistic) {
    fitted = one / (one + hn::Exp(kTag, hn::Clamp(hn::Neg(fitted), hn::Neg(limit), limit)));
    deviation = hn::Sqrt(fitted * (one - fitted));
  }
  deviation = hn::IfThenElseZero(hn::FirstN(kTag, live), deviation);
  const Floats residual = hn::IfThenElseZero(hn::FirstN(kTag, live), hn::LoadU(kTag, targets) - fitted);
  const auto put = [&](size_t term, Floats value) HWY_ATTR {
    hn::Store(value * deviation, kTag, terms + term * kWidth);
    hn::Store(hn::MulAdd(value, residual, hn::Load(kTag, pulls + term * kWidth)), kTag, pulls + term * kWidth);
  };
  put(0, one);
  for (size_t i = 0; i < width; ++i) {
    const Floats x = hn::Load(kTag, inputs + i * kWidth);
    put(1 + i, x);
    put(1 + width + i, hn::Max(x, zero));
  }
}

// Adds to `sums`, lane by lane, the products of kRows terms from `row` with kCols terms from `col`.
HWY_INLINE void AddProducts(const PointBlocks& terms, size_t count, size_t row, size_t col, float* sums) {
  Floats products[kRows * kCols];
#pragma GCC unroll 12
  for (size_t i = 0; i < kRows * kCols; ++i) products[i] = hn::Load(kTag, sums + i * kLanes);
  const size_t step = terms.dimensions() * kWidth;
  for (const float *block = terms.at(0), *end = block + count / kWidth * step; block != end; block += step) {
#pragma GCC unroll 2
    for (size_t lane = 0; lane < kWidth; lane += kLanes) {
      Floats left[kRows];
#pragma GCC unroll 3
      for (size_t r = 0; r < kRows; ++r) left[r] = hn::Load(kTag, block + (row + r) * kWidth + lane);
#pragma GCC unroll 4
      for (size_t c = 0; c < kCols; ++c) {
        const Floats right = hn::Load(kTag, block + (col + c) * kWidth + lane);
#pragma GCC unroll 3
        for (size_t r = 0; r < kRows; ++r)
          products[r * kCols + c] = hn::MulAdd(left[r], right, products[r * kCols + c]);
      }
    }
  }
#pragma GCC unroll 12
  for (size_t i = 0; i < kRows * kCols; ++i) hn::Store(products[i], kTag, sums + i * kLanes);
}

NewtonSums SumForNewton(const PointBlocks& inputs, const float* targets, size_t count,
                        std::span<const float> coefficients, bool logistic) {
  const size_t size = coefficients.size(), padded = size + kRows + kCols;
  std::vector<std::pair<size_t, size_t>> corners;
  for (size_t row = 0; row < size; row += kRows) {
    for (size_t col = 0; col < std::min(size, row + kRows); col += kCols) corners.emplace_back(row, col);
  }
  constexpr size_t kSums = kRows * kCols * kLanes;
  PointBlocks terms(padded), pulls(size), products(1);
  terms.Resize(kTile);
  pulls.Resize(kLanes);
  products.Resize(corners.size() * kSums);
  for (size_t first = 0; first < count; first += kTile) {
    const size_t filled = hwy::RoundUpTo(std::min(kTile, count - first), kWidth);
    for (size_t at = first; at < first + filled; at += kLanes) {
      const size_t live = std::min(kLanes, count - std::min(at, count));
      Weigh(inputs.at(at), targets + at, live, coefficients, logistic, terms.at(at - first), pulls.at(0));
    }
    for (size_t i = 0; i < corners.size(); ++i)
      AddProducts(terms, filled, corners[i].first, corners[i].second, products.at(i * kSums));
  }
  NewtonSums sums{Matrix(size, size), std::vector<float>(size)};
  for (size_t term = 0; term < size; ++term) sums.pull[term] = Total(hn::Load(kTag, pulls.at(0) + term * kWidth));
  for (size_t i = 0; i < corners.size() * kRows * kCols; ++i) {
    const auto [top, left] = corners[i / (kRows * kCols)];
    const size_t row = top + i / kCols % kRows, col = left + i % kCols;
    if (row < size && col <= row) sums.gram(row, col) = Total(hn::Load(kTag, products.at(i * kLanes)));
  }
  return sums;
}

}  // namespace
}  // namespace segue::regression::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace segue {
namespace regression {
HWY_EXPORT(SumForNewton);
}

NewtonSums SumForNewton(const PointBlocks& inputs, const float* targets, size_t count,
                        std::span<const float> coefficients, bool logistic) {
  using namespace regression;
  return HWY_DYNAMIC_DISPATCH(SumForNewton)(inputs, targets, count, coefficients, logistic);
}

}  // namespace segue
#endif
