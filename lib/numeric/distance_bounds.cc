#include "numeric/distance_bounds.h"

#include <algorithm>

// Highway includes this file again for each instruction set, so the order matters.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/distance_bounds.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace segue::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kWidth = PointBlocks::kWidth;
using Tag = hn::CappedTag<float, kWidth>;
using Floats = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);

HWY_INLINE Floats Read(const float* lanes, size_t coordinate) { return hn::Load(kTag, lanes + coordinate * kWidth); }

HWY_INLINE auto Live(const PointBlocks& points, size_t first) {
  return hn::FirstN(kTag, std::min(kLanes, points.size() - first));
}

// Stores the points less the mean at `centred`, and returns their squared norms.
HWY_INLINE Floats Centre(const float* lanes, const DistanceBounds::Moments& moments, decltype(hn::FirstN(kTag, 0)) live,
                         float* centred) {
  Floats norm = hn::Zero(kTag);
  for (size_t i = 0; i < moments.mean.size(); ++i) {
    const Floats gap =
        hn::IfThenElseZero(live, Read(lanes, i) - hn::Set(kTag, moments.origin[i]) - hn::Set(kTag, moments.mean[i]));
    hn::Store(gap, kTag, centred + i * kWidth);
    norm = hn::MulAdd(gap, gap, norm);
  }
  return norm;
}

HWY_INLINE float Total(Floats values) { return hn::GetLane(hn::SumOfLanes(kTag, values)); }

void MeasureMoments(std::span<const PointBlocks> cloud, DistanceBounds::Moments& moments) {
  const size_t dimensions = cloud[0].dimensions();
  float share = 0;
  for (const PointBlocks& tile : cloud) share += static_cast<float>(tile.size());
  share = 1 / share;
  for (size_t i = 0; i < dimensions; ++i) {
    const float origin = cloud[0].at(0)[i * kWidth];
    Floats sum = hn::Zero(kTag);
    for (const PointBlocks& tile : cloud) {
      for (size_t first = 0; first < tile.size(); first += kLanes) {
        sum += hn::IfThenElseZero(Live(tile, first), Read(tile.at(first), i) - hn::Set(kTag, origin));
      }
    }
    moments.origin.push_back(origin);
    moments.mean.push_back(share * Total(sum));
  }

  // The products of the coordinates and of the squared norm, which is one coordinate more.
  Matrix products(dimensions + 1, dimensions + 1);
  PointBlocks centred(dimensions + 1);
  for (const PointBlocks& tile : cloud) {
    centred.Resize(tile.size());
    for (size_t first = 0; first < tile.size(); first += kLanes) {
      const Floats norm = Centre(tile.at(first), moments, Live(tile, first), centred.at(first));
      hn::Store(norm, kTag, centred.at(first) + dimensions * kWidth);
    }
    for (size_t i = 0; i <= dimensions; ++i) {
      for (size_t j = 0; j <= i; ++j) {
        Floats sum = hn::Zero(kTag);
        for (size_t first = 0; first < tile.size(); first += kLanes) {
          sum = hn::MulAdd(Read(centred.at(first), i), Read(centred.at(first), j), sum);
        }
        products(i, j) += share * Total(sum);
      }
    }
  }
  for (size_t i = 0; i < dimensions; ++i) moments.spread += products(i, i);
  moments.products = std::move(products);
}

// With u the point less the mean, E[Y] = |u|^2 + E|z|^2, and
// E[Y^2] = |u|^4 + 2 |u|^2 E|z|^2 + E|z|^4 + 4 u'Cu - 4 u.E[z |z|^2].
void BoundDistances(const DistanceBounds::Moments& moments, const PointBlocks& points, float* lower, float* upper) {
  const size_t dimensions = points.dimensions();
  const Floats spread = hn::Set(kTag, moments.spread);
  const float* const skew = moments.products.row(dimensions).data();
  PointBlocks scratch(dimensions);
  scratch.Resize(kWidth);
  float* const centred = scratch.at(0);
  for (size_t first = 0; first < points.size(); first += kLanes) {
    const Floats norm = Centre(points.at(first), moments, Live(points, first), centred);
    Floats cross = hn::Zero(kTag);
    for (size_t i = 0; i < dimensions; ++i) {
      const float* const covariance = moments.products.row(i).data();
      Floats sum = hn::Zero(kTag);
      for (size_t j = 0; j < i; ++j) sum = hn::MulAdd(Read(centred, j), hn::Set(kTag, covariance[j]), sum);
      const Floats own = Read(centred, i);
      cross = hn::MulAdd(own, hn::MulAdd(own, hn::Set(kTag, covariance[i]), sum + sum - hn::Set(kTag, skew[i])), cross);
    }
    const Floats mean = norm + spread;
    const Floats square = norm * (mean + spread) + hn::Set(kTag, skew[dimensions]) + hn::Set(kTag, 4) * cross;
    hn::StoreU(mean * (mean * mean / hn::Max(square, mean * mean)), kTag, lower + first);
    hn::StoreU(mean, kTag, upper + first);
  }
}

}  // namespace
}  // namespace segue::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace segue {

HWY_EXPORT(MeasureMoments);
HWY_EXPORT(BoundDistances);

DistanceBounds::DistanceBounds(std::span<const PointBlocks> cloud) {
  HWY_DYNAMIC_DISPATCH(MeasureMoments)(cloud, moments_);
}

void DistanceBounds::Squared(const PointBlocks& points, float* lower, float* upper) const {
  HWY_DYNAMIC_DISPATCH(BoundDistances)(moments_, points, lower, upper);
}

}  // namespace segue
#endif
