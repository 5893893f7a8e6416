#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "common/settings.h"
#include "input/event_file.h"

namespace segue {

// The options that say how input is mapped and read. They override the settings.
class MappingFlags {
 public:
  void Declare(Flags& flags);
  absl::StatusOr<InputOptions> AppliedTo(InputOptions options) const;

 private:
  std::vector<std::string> map_;
  std::string mapping_file_;
  std::string date_order_;
  std::string decimal_mark_;
};

// The arguments of the commands that read event files.
class FileFlags {
 public:
  void Declare(Flags& flags);
  // Prints the mapping and what was skipped to standard error.
  absl::StatusOr<EventFiles> Read(const Settings& settings) const;

 private:
  std::vector<std::string> paths_;
  MappingFlags mapping_;
  std::string encoding_;
  std::string save_to_;
};

}  // namespace segue
