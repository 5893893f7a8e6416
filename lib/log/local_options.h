#pragma once

#include <functional>

#include "base/time.h"

namespace segue {

// For the logs that live in one process.
struct LocalOptions {
  // How long a member may keep another waiting for a partition before it is fenced.
  Duration patience = 30 * kMinute;
  // The time between rounds of retention, compaction and erasure, which only the embedded log runs.
  Duration tidy_interval = 5 * kSecond;
  // Measures patience and the age of records. Any thread may call it.
  std::function<Timestamp()> clock = WallTime;
};

}  // namespace segue
