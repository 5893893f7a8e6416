#pragma once

#include <memory>
#include <string>

#include "log/local_options.h"
#include "log/log.h"

namespace segue {

// A durable log in `folder`, which is created if need be. Records are on disk before anyone can read them. Retention
// spares what a group has yet to read. FailedPrecondition when the folder is in use or has a newer format; writes
// return ResourceExhausted while the disk is full.
absl::StatusOr<std::unique_ptr<Log>> OpenEmbeddedLog(const std::string& folder, LocalOptions options = {});

// Copies the log in `folder` as of one moment, even while it is in use, to a folder that holds no log yet.
// To restore, open the copy.
absl::Status BackUpEmbeddedLog(const std::string& folder, const std::string& destination);

}  // namespace segue
