#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "common/settings.h"
#include "input/event_file.h"

namespace segue {

// The arguments of the commands that read event files.
class FileFlags {
 public:
  void Declare(Flags& flags);
  // Prints the mapping and what was skipped to standard error.
  absl::StatusOr<EventFiles> Read(const Settings& settings) const;

 private:
  std::vector<std::string> paths_;
  std::vector<std::string> map_;
};

}  // namespace segue
