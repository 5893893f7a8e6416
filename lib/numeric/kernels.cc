#include "numeric/kernels.h"

#include <algorithm>
#include <limits>

// Highway includes this file again for each instruction set, so the order matters.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace segue::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kWidth = PointBlocks::kWidth;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
using Tag = hn::CappedTag<float, kWidth>;
using Floats = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);

// The squared distances from the vector of points at `lanes` to kCount targets at once, whose sums are independent and
// so overlap in the pipeline. Coordinate i of target t is targets[t * target_step + i * coordinate_step].
template <size_t kCount>
HWY_INLINE void SquaredDistances(const float* lanes, size_t dimensions, const float* targets, size_t target_step,
                                 size_t coordinate_step, Floats (&sums)[kCount]) {
#pragma GCC unroll 8
  for (size_t t = 0; t < kCount; ++t) sums[t] = hn::Zero(kTag);
  for (size_t i = 0; i < dimensions; ++i) {
    const Floats coordinates = hn::Load(kTag, lanes + i * kWidth);
#pragma GCC unroll 8
    for (size_t t = 0; t < kCount; ++t) {
      const Floats gap = hn::Sub(coordinates, hn::Set(kTag, targets[t * target_step + i * coordinate_step]));
      sums[t] = hn::MulAdd(gap, gap, sums[t]);
    }
  }
}

// The other way round: from kCount vectors of points, starting at `first`, to one target.
template <size_t kCount>
HWY_INLINE void SquaredDistancesOfRun(const PointBlocks& points, size_t first, const float* target,
                                      Floats (&sums)[kCount]) {
  const float* lanes[kCount];
#pragma GCC unroll 4
  for (size_t v = 0; v < kCount; ++v) {
    lanes[v] = points.at(first + v * kLanes);
    sums[v] = hn::Zero(kTag);
  }
  for (size_t i = 0, dimensions = points.dimensions(); i < dimensions; ++i) {
    const Floats coordinate = hn::Set(kTag, target[i]);
#pragma GCC unroll 4
    for (size_t v = 0; v < kCount; ++v) {
      const Floats gap = hn::Sub(hn::Load(kTag, lanes[v] + i * kWidth), coordinate);
      sums[v] = hn::MulAdd(gap, gap, sums[v]);
    }
  }
}

HWY_INLINE Floats SquaredDistancesTo(const PointBlocks& points, size_t first, const float* target) {
  Floats sums[1];
  SquaredDistancesOfRun(points, first, target, sums);
  return sums[0];
}

HWY_INLINE float Total(Floats values) { return hn::GetLane(hn::SumOfLanes(kTag, values)); }

// Each lane's lowest value so far, and where it was. Indices are floats so that one mask selects both.
struct Lowest {
  Floats value;
  Floats index;
};

HWY_INLINE void Offer(Floats value, Floats index, Lowest& lowest) {
  lowest.index = hn::IfThenElse(hn::Lt(value, lowest.value), index, lowest.index);
  lowest.value = hn::Min(value, lowest.value);
}

// Offers the centres from `first` on, kCount at a time and then the rest in one smaller group.
template <size_t kCount>
HWY_INLINE void OfferCentres(const float* lanes, const Matrix& centres, size_t first, Lowest& lowest) {
  for (; first + kCount <= centres.rows(); first += kCount) {
    Floats sums[kCount];
    SquaredDistances(lanes, centres.cols(), centres.row(first).data(), centres.cols(), 1, sums);
    const Floats base = hn::Set(kTag, static_cast<float>(static_cast<int>(first)));
#pragma GCC unroll 8
    for (size_t t = 0; t < kCount; ++t) Offer(sums[t], hn::Add(base, hn::Set(kTag, t)), lowest);
  }
  if constexpr (kCount > 1) {
    if (first < centres.rows()) OfferCentres<kCount - 1>(lanes, centres, first, lowest);
  }
}

void NearestCentres(const PointBlocks& points, const Matrix& centres, int* labels, float* squared_distances) {
  const hn::RebindToSigned<Tag> integers;
  for (size_t first = 0; first < points.size(); first += kLanes) {
    Lowest lowest{hn::Set(kTag, kInfinity), hn::Zero(kTag)};
    OfferCentres<8>(points.at(first), centres, 0, lowest);
    hn::StoreU(hn::ConvertTo(integers, lowest.index), integers, labels + first);
    hn::StoreU(lowest.value, kTag, squared_distances + first);
  }
}

double LowerDistances(const PointBlocks& points, const float* centre, const float* weights, const float* closest,
                      float* lowered) {
  double total = 0;
  for (size_t tile = 0; tile < points.size(); tile += kTilePoints) {
    Floats sum = hn::Zero(kTag);
    const size_t end = std::min(points.size(), tile + kTilePoints);
    const auto lower = [&](size_t first, Floats squared) HWY_ATTR {
      const Floats least = hn::Min(squared, hn::LoadU(kTag, closest + first));
      hn::StoreU(least, kTag, lowered + first);
      sum = hn::MulAdd(least, hn::LoadU(kTag, weights + first), sum);
    };
    size_t first = tile;
    for (; first + 4 * kLanes <= end; first += 4 * kLanes) {
      Floats squared[4];
      SquaredDistancesOfRun(points, first, centre, squared);
#pragma GCC unroll 4
      for (size_t v = 0; v < 4; ++v) lower(first + v * kLanes, squared[v]);
    }
    for (; first < end; first += kLanes) lower(first, SquaredDistancesTo(points, first, centre));
    total += Total(sum);
  }
  return total;
}

HWY_INLINE void AddScaled(std::span<const float> point, double weight, double* sums) {
  const hn::ScalableTag<double> doubles;
  const hn::Rebind<float, decltype(doubles)> floats;
  size_t i = 0;
  for (; i + hn::Lanes(doubles) <= point.size(); i += hn::Lanes(doubles)) {
    const auto values = hn::PromoteTo(doubles, hn::LoadU(floats, &point[i]));
    hn::StoreU(hn::MulAdd(values, hn::Set(doubles, weight), hn::LoadU(doubles, sums + i)), doubles, sums + i);
  }
  for (; i < point.size(); ++i) sums[i] += weight * point[i];
}

void AddByLabel(const Matrix& points, std::span<const size_t> rows, std::span<const float> weights, const int* labels,
                BasicMatrix<double>& sums) {
  const size_t cols = points.cols();
  const float* const data = points.data();
  double* const totals = sums.data();
  for (size_t i = 0, count = rows.empty() ? points.rows() : rows.size(); i < count; ++i) {
    AddScaled({data + (rows.empty() ? i : rows[i]) * cols, cols}, weights.empty() ? 1 : weights[i],
              totals + labels[i] * cols);
  }
}

// With `inverse_sizes`, distances are scaled to Ward's cost.
Nearest Search(const PointBlocks& points, const float* inverse_sizes, const float* target, size_t skip) {
  const Floats infinity = hn::Set(kTag, kInfinity);
  const Floats size = hn::Set(kTag, static_cast<float>(points.size()));
  const Floats skipped = hn::Set(kTag, skip == kSkipNone ? -1 : static_cast<float>(skip));
  Lowest lowest{infinity, hn::Zero(kTag)};
  Floats index = hn::Iota(kTag, 0);
  for (size_t first = 0; first < points.size(); first += kLanes) {
    Floats cost = SquaredDistancesTo(points, first, target);
    if (inverse_sizes != nullptr) {
      cost = hn::Div(cost, hn::Add(hn::LoadU(kTag, inverse_sizes + first), hn::Set(kTag, inverse_sizes[skip])));
    }
    Offer(hn::IfThenElse(hn::And(hn::Lt(index, size), hn::Ne(index, skipped)), cost, infinity), index, lowest);
    index = hn::Add(index, hn::Set(kTag, kLanes));
  }
  const Floats least = hn::MinOfLanes(kTag, lowest.value);
  const Floats where = hn::MinOfLanes(kTag, hn::IfThenElse(hn::Gt(lowest.value, least), infinity, lowest.index));
  return {static_cast<int>(hn::GetLane(where)), hn::GetLane(least)};
}

// Adds the distances between kRows points of `left` from `row`, and the points of `right` from `begin`, to the sums of
// the former, and from `shared` on to those of the latter too.
template <size_t kRows>
HWY_INLINE void AddRows(const PointBlocks& left, size_t row, const PointBlocks& right, size_t begin, size_t shared,
                        double* left_sums, float* right_sums) {
  // Two vectors a row halve the loads, which would otherwise set the pace.
  constexpr size_t kVectors = std::min<size_t>(2, kWidth / kLanes);
  Floats row_sums[kRows];
#pragma GCC unroll 8
  for (size_t r = 0; r < kRows; ++r) row_sums[r] = hn::Zero(kTag);
  const float* const targets = left.at(row);
  for (size_t block = begin; block < right.size(); block += kVectors * kLanes) {
    const float* const lanes = right.at(block);
    Floats squared[kVectors][kRows];
#pragma GCC unroll 8
    for (size_t i = 0; i < kVectors * kRows; ++i) squared[i / kRows][i % kRows] = hn::Zero(kTag);
    for (size_t i = 0, end = right.dimensions() * kWidth; i < end; i += kWidth) {
#pragma GCC unroll 8
      for (size_t r = 0; r < kRows; ++r) {
        const Floats target = hn::Set(kTag, targets[i + r]);
#pragma GCC unroll 2
        for (size_t v = 0; v < kVectors; ++v) {
          const Floats gap = hn::Sub(hn::Load(kTag, lanes + i + v * kLanes), target);
          squared[v][r] = hn::MulAdd(gap, gap, squared[v][r]);
        }
      }
    }
#pragma GCC unroll 2
    for (size_t v = 0; v < kVectors; ++v) {
      const size_t first = block + v * kLanes;
      if (first + kLanes > right.size()) {
        const auto live = hn::FirstN(kTag, right.size() - std::min(first, right.size()));
#pragma GCC unroll 8
        for (size_t r = 0; r < kRows; ++r) squared[v][r] = hn::IfThenElseZero(live, squared[v][r]);
      }
      Floats column_sum = hn::Load(kTag, right_sums + first);
#pragma GCC unroll 8
      for (size_t r = 0; r < kRows; ++r) {
        const Floats distance = hn::Sqrt(squared[v][r]);
        row_sums[r] = hn::Add(row_sums[r], distance);
        column_sum = hn::Add(column_sum, distance);
      }
      if (first >= shared) hn::Store(column_sum, kTag, right_sums + first);
    }
  }
#pragma GCC unroll 8
  for (size_t r = 0; r < kRows; ++r) left_sums[row + r] += Total(row_sums[r]);
}

void AddDistanceSums(const PointBlocks& left, const PointBlocks& right, double* left_sums, double* right_sums) {
  constexpr size_t kRows = 4;
  HWY_ALIGN float sums[kTilePoints] = {};
  for (size_t row = 0; row < left.size();) {
    // Within one side, a row meets its own block and the later ones.
    const size_t begin = &left == &right ? row / kWidth * kWidth : 0;
    const size_t shared = &left == &right ? begin + kWidth : 0;
    if (row + kRows <= left.size()) {
      AddRows<kRows>(left, row, right, begin, shared, left_sums, sums);
      row += kRows;
    } else {
      AddRows<1>(left, row++, right, begin, shared, left_sums, sums);
    }
  }
  for (size_t i = 0; i < right.size(); ++i) right_sums[i] += sums[i];
}

}  // namespace
}  // namespace segue::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace segue::kernels {

HWY_EXPORT(NearestCentres);
HWY_EXPORT(LowerDistances);
HWY_EXPORT(AddScaled);
HWY_EXPORT(AddByLabel);
HWY_EXPORT(Search);
HWY_EXPORT(AddDistanceSums);

void NearestCentres(const PointBlocks& points, const Matrix& centres, int* labels, float* squared_distances) {
  HWY_DYNAMIC_DISPATCH(NearestCentres)(points, centres, labels, squared_distances);
}

double LowerDistances(const PointBlocks& points, const float* centre, const float* weights, const float* closest,
                      float* lowered) {
  return HWY_DYNAMIC_DISPATCH(LowerDistances)(points, centre, weights, closest, lowered);
}

void AddScaled(std::span<const float> point, double weight, double* sums) {
  HWY_DYNAMIC_DISPATCH(AddScaled)(point, weight, sums);
}

void AddByLabel(const Matrix& points, std::span<const size_t> rows, std::span<const float> weights, const int* labels,
                BasicMatrix<double>& sums) {
  HWY_DYNAMIC_DISPATCH(AddByLabel)(points, rows, weights, labels, sums);
}

Nearest NearestPoint(const PointBlocks& points, const float* target, size_t skip) {
  return HWY_DYNAMIC_DISPATCH(Search)(points, nullptr, target, skip);
}

Nearest CheapestJoin(const PointBlocks& points, const float* inverse_sizes, const float* target, size_t own) {
  return HWY_DYNAMIC_DISPATCH(Search)(points, inverse_sizes, target, own);
}

void AddDistanceSums(const PointBlocks& left, const PointBlocks& right, double* left_sums, double* right_sums) {
  HWY_DYNAMIC_DISPATCH(AddDistanceSums)(left, right, left_sums, right_sums);
}

}  // namespace segue::kernels
#endif
