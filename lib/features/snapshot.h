#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"
#include "features/features.h"

namespace segue {

// One sampled customer at the close of a window. Values have passed through single precision.
struct SnapshotRow {
  uint64_t customer = 0;   // a hash, the same in every window
  bool returning = false;  // was a customer when the window began; otherwise `before` is all zero
  Features before{};       // at the window's start
  Activity window;         // within the window: the window-local features, and the outcome that followed `before`
  Features now{};          // at the window's end

  bool operator==(const SnapshotRow&) const = default;
};

// The customers with the lowest hashes among all who had bought or booked before `end`. Rows are in hash order, so
// any prefix is a fair sample.
struct Snapshot {
  Timestamp start = 0;
  Timestamp end = 0;
  int64_t customers = 0;  // in the whole population
  std::vector<SnapshotRow> rows;
};

}  // namespace segue
