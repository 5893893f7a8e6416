#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "deep/graph.h"
#include "deep/padded_matrix.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "deep/neighbours.cc"
#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

// Every pair is measured. For a few thousand points in ten or more dimensions, that beats a k-d tree.
HWY_BEFORE_NAMESPACE();
namespace segue::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, PaddedMatrix::kLine>;
constexpr size_t kLanes = hn::MaxLanes(Tag());
constexpr size_t kVectors = 4;
constexpr size_t kGroup = kVectors * kLanes;

// Writes the squared distance to each column. Returns a bound that at least `count` of them are within: the lanes'
// minima belong to different points, so the count-th smallest will do.
float MeasureFrom(std::span<const float> point, const PaddedMatrix& columns, size_t count, float* distances) {
  const Tag d;
  HWY_ALIGN float minima[kGroup];
  std::ranges::fill(minima, INFINITY);
  const size_t stride = columns.stride();
  for (size_t first = 0; first < columns.cols(); first += kGroup) {
    hn::Vec<Tag> sums[kVectors] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    const float* others = columns.data() + first;
    for (const float coordinate : point) {
      HWY_UNROLL(4) for (size_t v = 0; v < kVectors; ++v) {
        const auto gap = hn::Sub(hn::Set(d, coordinate), hn::Load(d, others + v * kLanes));
        sums[v] = hn::MulAdd(gap, gap, sums[v]);
      }
      others += stride;
    }
    HWY_UNROLL(4) for (size_t v = 0; v < kVectors; ++v) {
      hn::Store(sums[v], d, distances + first + v * kLanes);
      hn::Store(hn::Min(sums[v], hn::Load(d, minima + v * kLanes)), d, minima + v * kLanes);
    }
  }
  float bound = INFINITY;
  for (const float candidate : minima) {
    size_t within = 0;
    for (size_t v = 0; v < kGroup; v += kLanes) {
      within += hn::CountTrue(d, hn::Le(hn::Load(d, minima + v), hn::Set(d, candidate)));
    }
    bound = std::min(bound, within >= count ? candidate : INFINITY);
  }
  return bound;
}

}  // namespace

void FindNeighbours(const Matrix& points, Neighbours& neighbours) {
  const Tag d;
  const size_t n = points.rows();
  PaddedMatrix columns(points.cols(), hwy::RoundUpTo(n, kGroup));
  for (size_t col = 0; col < points.cols(); ++col) {
    for (size_t row = 0; row < columns.cols(); ++row) columns(col, row) = row < n ? points(row, col) : INFINITY;
  }
  PaddedMatrix distances(1, columns.cols());
  std::vector<std::pair<float, uint32_t>> near;
  for (size_t row = 0; row < n; ++row) {
    const float bound = MeasureFrom(points.row(row), columns, neighbours.cols(), distances.data());
    near.clear();
    for (size_t first = 0; first < n; first += kLanes) {
      const auto within = hn::Not(hn::Gt(hn::Load(d, distances.data() + first), hn::Set(d, bound)));
      if (hn::AllFalse(d, within)) continue;
      uint8_t bytes[8] = {};
      hn::StoreMaskBits(d, within, bytes);
      for (unsigned bits = bytes[0] | bytes[1] << 8; bits != 0; bits &= bits - 1) {
        const size_t other = first + std::countr_zero(bits);
        if (other < n) near.emplace_back(distances(0, other), other);
      }
    }
    std::ranges::partial_sort(near, near.begin() + neighbours.cols());
    for (size_t i = 0; i < neighbours.cols(); ++i) neighbours(row, i) = near[i].second;
  }
}

}  // namespace segue::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace segue {

HWY_EXPORT(FindNeighbours);

Neighbours NearestNeighbours(const Matrix& points, size_t count) {
  Neighbours neighbours(points.rows(), std::min(count, points.rows()));
  HWY_DYNAMIC_DISPATCH(FindNeighbours)(points, neighbours);
  return neighbours;
}

}  // namespace segue
#endif
