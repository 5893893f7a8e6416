#pragma once

#include <memory>

#include "log/local_options.h"
#include "log/log.h"
#include "log/store.h"

namespace segue {

// Adds readers, groups and group commit to a store. With a tidy interval of zero it starts no thread.
absl::StatusOr<std::unique_ptr<Log>> OpenLocalLog(std::unique_ptr<Store> store, LocalOptions options);

}  // namespace segue
