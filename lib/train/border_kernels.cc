#include "train/border_kernels.h"

#include <limits>

// Highway includes this file again for each instruction set, so the order matters.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/border_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace segue::borders::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A lane is a customer.
using Tag = hn::CappedTag<float, PointBlocks::kWidth>;
using Floats = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);

HWY_INLINE Floats All(float value) { return hn::Set(kTag, value); }

HWY_INLINE Floats Read(const PointBlocks& blocks, size_t customer, size_t coordinate) {
  return hn::Load(kTag, blocks.at(customer) + coordinate * PointBlocks::kWidth);
}

// Some customers' coordinates. With their number fixed by kKnown, loops unroll and they stay in registers.
template <size_t kKnown>
struct Position {
  HWY_INLINE Position(const PointBlocks& blocks, size_t customer) : size(kKnown > 0 ? kKnown : blocks.dimensions()) {
#pragma GCC unroll 5
    for (size_t i = 0; i < size; ++i) at[i] = Read(blocks, customer, i);
  }
  HWY_INLINE Floats SquaredDistance(const float* target) const {
    Floats sum = All(0);
#pragma GCC unroll 5
    for (size_t i = 0; i < size; ++i) sum = hn::MulAdd(at[i] - All(target[i]), at[i] - All(target[i]), sum);
    return sum;
  }
  HWY_INLINE Floats Dot(const float* coefficients, Floats sum) const {
#pragma GCC unroll 5
    for (size_t i = 0; i < size; ++i) sum = hn::MulAdd(at[i], All(coefficients[i]), sum);
    return sum;
  }
  HWY_INLINE void AddTo(Floats weight, Floats* sums) const {
#pragma GCC unroll 5
    for (size_t i = 0; i < size; ++i) sums[i] = hn::MulAdd(weight, at[i], sums[i]);
  }

  size_t size;
  Floats at[kMaxDimensions];
};

// Running sums for each cluster, lane by lane.
struct Tally {
  HWY_INLINE Tally(size_t clusters, size_t columns) : totals(clusters, columns) {
    for (size_t cluster = 0; cluster < clusters; ++cluster) {
      for (Floats& sum : sums[cluster]) sum = All(0);
    }
  }
  HWY_INLINE Matrix Totals() {
    for (size_t cluster = 0; cluster < totals.rows(); ++cluster) {
      for (size_t i = 0; i < totals.cols(); ++i)
        totals(cluster, i) = hn::GetLane(hn::SumOfLanes(kTag, sums[cluster][i]));
    }
    return std::move(totals);
  }

  Floats sums[kMaxClusters][kPlace + kMaxDimensions];
  Matrix totals;
};

// (1 - x / 8)^8, which is near exp(-x) and exactly zero from 8 on, so that no denormal numbers arise.
HWY_INLINE Floats Fade(Floats x) {
  Floats value = hn::NegMulAdd(x, All(1.F / 8), All(1));
  value = hn::IfThenElseZero(hn::Gt(value, All(0.1F)), value);
  for (int squaring = 0; squaring < 3; ++squaring) value = value * value;
  return value;
}

template <size_t kPoints>
HWY_INLINE void Share(const Position<kPoints>& point, const Matrix& prototypes, float softness, Floats* shares) {
  const size_t clusters = prototypes.rows();
  Floats nearest = All(std::numeric_limits<float>::max());
  for (size_t cluster = 0; cluster < clusters; ++cluster) {
    shares[cluster] = point.SquaredDistance(prototypes.row(cluster).data());
    nearest = hn::Min(nearest, shares[cluster]);
  }
  const Floats sharpness = All(1 / softness);
  Floats total = All(0);
  for (size_t cluster = 0; cluster < clusters; ++cluster) {
    shares[cluster] = Fade((shares[cluster] - nearest) * sharpness);
    total = total + shares[cluster];
  }
  const Floats scale = All(1) / total;
  for (size_t cluster = 0; cluster < clusters; ++cluster) shares[cluster] = shares[cluster] * scale;
}

template <size_t kPoints, size_t kSpace>
Matrix SumMembersIn(const Customers& customers, const Matrix& prototypes, float softness, PointBlocks& shares) {
  const size_t clusters = prototypes.rows();
  const float origin[kMaxDimensions] = {};
  Tally tally(clusters, kPlace + customers.space.dimensions());
  for (size_t first = 0; first < customers.points.size(); first += kLanes) {
    const Position<kPoints> point(customers.points, first);
    Floats values[kMaxClusters];
    Share(point, prototypes, softness, values);
    const Position<kSpace> place(customers.space, first);
    const Floats norm = place.SquaredDistance(origin);
    const Floats forecast = Read(customers.traits, first, 0);
    for (size_t cluster = 0; cluster < clusters; ++cluster) {
      const Floats share = values[cluster];
      hn::Store(share, kTag, shares.at(first) + cluster * PointBlocks::kWidth);
      Floats* sums = tally.sums[cluster];
      sums[kSize] = sums[kSize] + share;
      sums[kForecast] = hn::MulAdd(share, forecast, sums[kForecast]);
      sums[kSpread] = hn::MulAdd(share, norm, sums[kSpread]);
      place.AddTo(share, sums + kPlace);
    }
  }
  return tally.Totals();
}

// With D the root-mean-square distance to a cluster's members, and D1 and D2 the smallest two, a customer's silhouette
// is 1 - D1 / D2 in the closest cluster and D1 / D - 1 in any other.
template <size_t kPoints, size_t kSpace>
Slopes MeasureSlopesIn(const Customers& customers, const PointBlocks& shares, const Matrix& means, const Worth& worth) {
  const size_t clusters = means.rows();
  Tally pulls(clusters, 1 + customers.points.dimensions());
  Tally sensitivities(clusters, 1 + customers.space.dimensions());
  // The square of a customer's own forecast counts alike in every cluster, so it pulls them nowhere.
  Matrix linear = worth.terms;
  float index[kMaxClusters];
  for (size_t cluster = 0; cluster < clusters; ++cluster) {
    linear(cluster, kForecast) = 2 * worth.foresight * means(cluster, kForecast);
    linear(cluster, kSize) -= worth.foresight * means(cluster, kForecast) * means(cluster, kForecast);
    index[cluster] = static_cast<float>(cluster);
  }
  Floats separation = All(0);
  for (size_t first = 0; first < customers.points.size(); first += kLanes) {
    const Position<kSpace> place(customers.space, first);
    Floats squared[kMaxClusters], inverse[kMaxClusters];  // from the cluster's mean; 1 / D
    Floats inverse1 = All(0), inverse2 = All(0), likeliest = All(0);
    for (size_t cluster = 0; cluster < clusters; ++cluster) {
      squared[cluster] = place.SquaredDistance(means.row(cluster).data() + kPlace);
      inverse[cluster] = All(1) / hn::Sqrt(squared[cluster] + All(means(cluster, kSpread)));
      inverse2 = hn::Max(inverse2, hn::Min(inverse1, inverse[cluster]));
      inverse1 = hn::Max(inverse1, inverse[cluster]);
      likeliest = hn::Max(likeliest, Read(shares, first, cluster));
    }

    const Floats distance1 = All(1) / inverse1;
    const Floats forecast = Read(customers.traits, first, 0), home = Read(customers.traits, first, 1);
    Floats value[kMaxClusters];
    Floats expected = All(0), own = All(0), share1 = All(0), by_distance1 = All(0);
    for (size_t cluster = 0; cluster < clusters; ++cluster) {
      const Floats share = Read(shares, first, cluster);
      const auto closest = hn::Eq(inverse[cluster], inverse1);
      const Floats silhouette =
          hn::IfThenElse(closest, All(1) - distance1 * inverse2, distance1 * inverse[cluster] - All(1));
      const float* terms = linear.row(cluster).data();
      const Floats at_home = hn::IfThenElseZero(hn::Eq(home, All(index[cluster])), All(worth.home));
      const Floats rest = All(terms[kSize]) + All(terms[kForecast]) * forecast + All(terms[kSpread]) * squared[cluster];
      value[cluster] = place.Dot(terms + kPlace, at_home) + (rest + All(worth.separation) * silhouette);
      expected = hn::MulAdd(share, value[cluster], expected);
      own = hn::IfThenElse(hn::Eq(share, likeliest), silhouette, own);
      share1 = hn::IfThenElse(closest, share, share1);
      by_distance1 = hn::MulAdd(share, inverse[cluster], by_distance1);
    }
    by_distance1 -= share1 * (inverse1 + inverse2);
    separation = separation + own;

    const Position<kPoints> point(customers.points, first);
    for (size_t cluster = 0; cluster < clusters; ++cluster) {
      const Floats share = Read(shares, first, cluster);
      const Floats pull = share * (value[cluster] - expected);
      pulls.sums[cluster][0] = pulls.sums[cluster][0] + pull;
      point.AddTo(pull, pulls.sums[cluster] + 1);

      const Floats as_second = hn::IfThenElseZero(hn::Eq(inverse[cluster], inverse2), share1);
      const Floats by_distance = hn::IfThenElse(hn::Eq(inverse[cluster], inverse1), by_distance1,
                                                (as_second - share) * distance1 * inverse[cluster] * inverse[cluster]);
      const Floats sensitivity = by_distance * inverse[cluster] * All(0.5F);
      sensitivities.sums[cluster][0] = sensitivities.sums[cluster][0] + sensitivity;
      place.AddTo(sensitivity, sensitivities.sums[cluster] + 1);
    }
  }
  return {pulls.Totals(), sensitivities.Totals(), hn::GetLane(hn::SumOfLanes(kTag, separation))};
}

template <size_t kPoints>
void AddStayingPullsIn(const Customers& customers, const PointBlocks& shares, const PointBlocks& earlier,
                       const Matrix& prototypes, float softness, float worth, Matrix& pulls) {
  const size_t clusters = prototypes.rows();
  Tally tally(clusters, pulls.cols());
  for (size_t first = 0; first < earlier.size(); first += kLanes) {
    const Position<kPoints> then(earlier, first), now(customers.points, first);
    Floats shares_then[kMaxClusters];
    Share(then, prototypes, softness, shares_then);
    Floats stays = All(0);
    for (size_t cluster = 0; cluster < clusters; ++cluster) {
      stays = hn::MulAdd(shares_then[cluster], Read(shares, first, cluster), stays);
    }
    for (size_t cluster = 0; cluster < clusters; ++cluster) {
      const Floats share = Read(shares, first, cluster);
      const Floats pull_now = share * (shares_then[cluster] - stays),
                   pull_then = shares_then[cluster] * (share - stays);
      tally.sums[cluster][0] = tally.sums[cluster][0] + pull_now + pull_then;
      now.AddTo(pull_now, tally.sums[cluster] + 1);
      then.AddTo(pull_then, tally.sums[cluster] + 1);
    }
  }
  const Matrix totals = tally.Totals();
  for (size_t i = 0; i < pulls.size(); ++i) pulls.data()[i] += worth * totals.data()[i];
}

// Recency, visits and spend, with the forecast added for placing.
bool Usual(const Customers& customers) {
  return customers.points.dimensions() == 4 && customers.space.dimensions() == 3;
}

Matrix SumMembers(const Customers& customers, const Matrix& prototypes, float softness, PointBlocks& shares) {
  return (Usual(customers) ? SumMembersIn<4, 3> : SumMembersIn<0, 0>)(customers, prototypes, softness, shares);
}

Slopes MeasureSlopes(const Customers& customers, const PointBlocks& shares, const Matrix& means, const Worth& worth) {
  return (Usual(customers) ? MeasureSlopesIn<4, 3> : MeasureSlopesIn<0, 0>)(customers, shares, means, worth);
}

void AddStayingPulls(const Customers& customers, const PointBlocks& shares, const PointBlocks& earlier,
                     const Matrix& prototypes, float softness, float worth, Matrix& pulls) {
  const auto add = Usual(customers) ? AddStayingPullsIn<4> : AddStayingPullsIn<0>;
  add(customers, shares, earlier, prototypes, softness, worth, pulls);
}

}  // namespace
}  // namespace segue::borders::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace segue::borders {

HWY_EXPORT(SumMembers);
HWY_EXPORT(MeasureSlopes);
HWY_EXPORT(AddStayingPulls);

Matrix SumMembers(const Customers& customers, const Matrix& prototypes, float softness, PointBlocks& shares) {
  return HWY_DYNAMIC_DISPATCH(SumMembers)(customers, prototypes, softness, shares);
}

Slopes MeasureSlopes(const Customers& customers, const PointBlocks& shares, const Matrix& means, const Worth& worth) {
  return HWY_DYNAMIC_DISPATCH(MeasureSlopes)(customers, shares, means, worth);
}

void AddStayingPulls(const Customers& customers, const PointBlocks& shares, const PointBlocks& earlier,
                     const Matrix& prototypes, float softness, float worth, Matrix& pulls) {
  HWY_DYNAMIC_DISPATCH(AddStayingPulls)(customers, shares, earlier, prototypes, softness, worth, pulls);
}

}  // namespace segue::borders
#endif
