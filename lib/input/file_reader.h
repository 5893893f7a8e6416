#pragma once

#include <absl/status/status.h>

#include "input/chunk_reader.h"
#include "input/event_file.h"

namespace segue::input {

inline constexpr size_t kChunkBytes = 512 << 10;

// Appends a file's events to `files` in the order of its rows, and fills in the last of its reports. Chunks of the
// file are read in parallel; the result does not depend on their size.
absl::Status ReadRows(const FileContext& file, EventFiles& files, size_t chunk_bytes = kChunkBytes);

}  // namespace segue::input
