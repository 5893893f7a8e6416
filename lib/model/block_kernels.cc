#include "model/block_kernels.h"

// Highway includes this file again for each instruction set, so the order matters.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/block_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace segue::blocks::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kWidth = PointBlocks::kWidth;
constexpr hn::CappedTag<float, kWidth> kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);

// LogOf for wider vectors. Highway's own logarithm takes twice as long.
template <typename Floats>
HWY_INLINE Floats Log(Floats x) {
  const hn::RebindToSigned<decltype(kTag)> integers;
  const auto all = [](float value) HWY_ATTR { return hn::Set(kTag, value); };
  const auto bits = hn::BitCast(integers, x);
  const auto exponent = hn::ShiftRight<23>(bits - hn::BitCast(integers, all(std::numbers::sqrt2_v<float> / 2)));
  const Floats mantissa = hn::BitCast(kTag, bits - hn::ShiftLeft<23>(exponent));
  const Floats s = (mantissa - all(1)) / (mantissa + all(1)), square = s * s;
  const Floats series = all(2) + square * (all(2.F / 3) + square * (all(2.F / 5) + square * all(2.F / 7)));
  return hn::ConvertTo(kTag, exponent) * all(std::numbers::ln2_v<float>) + s * series;
}

void Scale(const PointBlocks& measures, std::span<const Axis> axes, PointBlocks& scaled) {
  const size_t blocks = measures.padded_size() / kWidth, out_step = axes.size() * kWidth;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Axis axis = axes[i];
    const float* const in = measures.at(0) + axis.measure * kWidth;
    float* const out = scaled.at(0) + i * kWidth;
    for (size_t block = 0; block < blocks; ++block) {
#pragma GCC unroll 2
      for (size_t lane = 0; lane < kWidth; lane += kLanes) {
        auto x = hn::Load(kTag, in + block * kMeasureCount * kWidth + lane);
        x = hn::Clamp(x, hn::Set(kTag, axis.lower), hn::Set(kTag, axis.upper));
        if (axis.log) x = Log(hn::Set(kTag, 1) + hn::Max(x, hn::Zero(kTag)));
        x = (x - hn::Set(kTag, axis.mean)) * hn::Set(kTag, axis.inverse_scale);
        hn::Store(x, kTag, out + block * out_step + lane);
      }
    }
  }
}

void Expect(const PointBlocks& scaled, std::span<const Slopes> slopes, float chance, float size, float* expected) {
  const auto limit = hn::Set(kTag, 80);
  for (size_t first = 0; first < scaled.size(); first += kLanes) {
    auto odds = hn::Set(kTag, chance), amount = hn::Set(kTag, size);
    for (size_t i = 0; i < slopes.size(); ++i) {
      const auto x = hn::Load(kTag, scaled.at(first) + i * kWidth);
      const auto above = hn::Max(x, hn::Zero(kTag));
      odds += hn::MulAdd(x, hn::Set(kTag, slopes[i].chance), above * hn::Set(kTag, slopes[i].chance_above));
      amount += hn::MulAdd(x, hn::Set(kTag, slopes[i].size), above * hn::Set(kTag, slopes[i].size_above));
    }
    const auto against = hn::Exp(kTag, hn::Clamp(hn::Neg(odds), hn::Neg(limit), limit));
    hn::StoreU(amount / (hn::Set(kTag, 1) + against), kTag, expected + first);
  }
}

}  // namespace
}  // namespace segue::blocks::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace segue::blocks {

HWY_EXPORT(Scale);
HWY_EXPORT(Expect);

void Scale(const PointBlocks& measures, std::span<const Axis> axes, PointBlocks& scaled) {
  HWY_DYNAMIC_DISPATCH(Scale)(measures, axes, scaled);
}

void Expect(const PointBlocks& scaled, std::span<const Slopes> slopes, float chance, float size, float* expected) {
  HWY_DYNAMIC_DISPATCH(Expect)(scaled, slopes, chance, size, expected);
}

}  // namespace segue::blocks
#endif
