#pragma once

#include <absl/status/status.h>

#include <string>

#include "input/event_file.h"

namespace segue {

// A settings file, in YAML, under which files like these are read in the same way.
std::string SavedMapping(const EventFiles& files, const InputOptions& options);

// Applies a settings file that holds only input settings.
absl::Status LoadMapping(const std::string& path, InputOptions& options);

}  // namespace segue
