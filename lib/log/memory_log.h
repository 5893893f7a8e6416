#pragma once

#include <memory>

#include "log/local_options.h"
#include "log/log.h"

namespace segue {

// A log for backtests and simulations. It starts no thread and `Poll(0)` never waits, so one thread can drive it
// repeatably. Records stay until they are trimmed: it applies neither compaction nor retention.
std::unique_ptr<Log> OpenMemoryLog(LocalOptions options = {});

}  // namespace segue
