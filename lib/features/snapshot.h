#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/time.h"
#include "features/features.h"

namespace segue {

// Features in single precision, which halves a snapshot. It converts both ways.
// NOLINTBEGIN(google-explicit-constructor)
struct SampledFeatures : std::array<float, kFeatureCount> {
  SampledFeatures() : array{} {}
  SampledFeatures(const Features& features) { std::ranges::copy(features, begin()); }
  operator Features() const {
    Features features;
    std::ranges::copy(*this, features.begin());
    return features;
  }
};
// NOLINTEND(google-explicit-constructor)

// One sampled customer at the close of a window. Rows are stored as they lie in memory.
struct SnapshotRow {
  uint64_t customer = 0;        // a hash, the same in every window
  uint64_t returning = 0;       // 1 if a customer when the window began; otherwise `before` is all zero
  SampledFeatures before;       // at the window's start
  BasicActivity<float> window;  // the window-local features, and the outcome that followed `before`
  SampledFeatures now;          // at the window's end

  bool operator==(const SnapshotRow&) const = default;
};
static_assert(sizeof(SnapshotRow) == 184);

// The customers with the lowest hashes among all who had bought or booked before `end`. Rows are in hash order, so
// any prefix is a fair sample.
struct Snapshot {
  Timestamp start = 0;
  Timestamp end = 0;
  int64_t customers = 0;  // in the whole population
  std::vector<SnapshotRow> rows;
};

}  // namespace segue
