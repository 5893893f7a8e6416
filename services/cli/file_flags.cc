#include "cli/file_flags.h"

#include <iostream>

#include "base/status.h"

namespace segue {

void FileFlags::Declare(Flags& flags) {
  flags.Add("FILE", paths_, "CSV, TSV or JSON Lines, plain or gzipped; - is standard input");
  flags.Add("--map FIELD=COLUMN", map_, "Overrides what is recognised; may be repeated");
}

absl::StatusOr<EventFiles> FileFlags::Read(const Settings& settings) const {
  InputOptions options = settings.input;
  options.map = map_;
  ASSIGN_OR_RETURN(EventFiles files, ReadEventFiles(paths_, options, settings.pipeline.calendar));
  std::cerr << Summary(files);
  return files;
}

}  // namespace segue
