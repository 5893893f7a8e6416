#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "log/log.h"
#include "segue/store/v1/store.pb.h"

namespace segue {

namespace wire = ::segue::store::v1;

// Raise it when an older release could misread what this one writes, and keep reading the older formats.
inline constexpr uint32_t kStoredFormat = 1;

// A record of one of Segue's own topics, stamped with the format's version.
Message StoredMessage(Partition to, wire::Stored stored, std::string key = "");

// FailedPrecondition for a record from a newer release; DataLoss for a damaged one.
absl::StatusOr<wire::Stored> ReadStored(const Partition& from, const Record& record);

}  // namespace segue
