#pragma once

#include <sched.h>

namespace segue {

// gRPC runs at least two polling threads. On one core, each that wakes would interrupt the other in the middle of its
// calls, which then wait out a time slice. This has the calling thread, and those that it starts, take turns instead.
inline void TakeTurnsIfOnOneCore() {
  cpu_set_t cores;
  const sched_param no_priority{};
  if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == 1 && sched_getscheduler(0) == SCHED_OTHER)
    sched_setscheduler(0, SCHED_BATCH, &no_priority);
}

}  // namespace segue
