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

void Scale(const PointBlocks& measures, std::span<const Axis> axes, PointBlocks& scaled) {
  scaled.Resize(measures.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const Axis axis = axes[i];
    for (size_t first = 0; first < measures.size(); first += kLanes) {
      auto x = hn::Load(kTag, measures.at(first) + axis.measure * kWidth);
      x = hn::Clamp(x, hn::Set(kTag, axis.lower), hn::Set(kTag, axis.upper));
      if (axis.log) x = hn::Log(kTag, hn::Set(kTag, 1) + hn::Max(x, hn::Zero(kTag)));
      x = (x - hn::Set(kTag, axis.mean)) * hn::Set(kTag, axis.inverse_scale);
      hn::Store(x, kTag, scaled.at(first) + i * kWidth);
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
