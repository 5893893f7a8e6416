#pragma once

#include <memory>
#include <string>

#include "log/store.h"

namespace segue {

// The store in the SQLite file `path`, which exists and may be empty. Nothing else may write to it.
// `guard` is released once the file is closed.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::string& path, std::shared_ptr<void> guard);

}  // namespace segue
