#include "cli/file_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "base/status.h"
#include "cli/output.h"
#include "input/saved_mapping.h"
#include "pipeline/rejects.h"

namespace segue {

void MappingFlags::Declare(Flags& flags) {
  flags.Add("--map FIELD=COLUMN", map_,
            "Overrides what is recognised; may be repeated. NAME:FIELD=COLUMN is for one source");
  flags.Add("--mapping FILE.yaml", mapping_file_, "A saved mapping");
  flags.Add("--date-order dmy|mdy|ymd", date_order_, "How to read a date such as 01/05/19");
  flags.Add("--decimal-mark point|comma", decimal_mark_, "How to read a number such as 1.234");
}

absl::StatusOr<InputOptions> MappingFlags::AppliedTo(InputOptions options) const {
  if (!mapping_file_.empty()) RETURN_IF_ERROR(LoadMapping(mapping_file_, options));
  SettingsTable table;
  segue::Declare(table, options);
  if (!date_order_.empty()) RETURN_IF_ERROR(table.Set("input.date_order=" + date_order_));
  if (!decimal_mark_.empty()) RETURN_IF_ERROR(table.Set("input.decimal_mark=" + decimal_mark_));
  options.map = map_;
  return options;
}

void FileFlags::Declare(Flags& flags) {
  flags.Add("FILE", paths_, "CSV, TSV or JSON Lines, plain or gzipped; - is standard input");
  mapping_.Declare(flags);
  flags.Add("--encoding NAME", encoding_, "For files that are not UTF-8, such as windows-1252");
  flags.Add("--save-mapping FILE.yaml", save_to_, "Writes the mapping that was used, for --mapping");
}

absl::StatusOr<EventFiles> FileFlags::Read(const Settings& settings) const {
  ASSIGN_OR_RETURN(InputOptions options, mapping_.AppliedTo(settings.input));
  if (!encoding_.empty()) options.encoding = encoding_;
  ASSIGN_OR_RETURN(EventFiles files, ReadEventFiles(paths_, options, settings.pipeline.calendar));
  const Timestamp wall = WallTime();
  const auto too_far = [&](const Event& event) { return IsTooFarAhead(event, wall, settings.pipeline.clock); };
  const auto future = std::ranges::lower_bound(files.events, wall, {}, &Event::time);
  if (const auto first = std::find_if(future, files.events.end(), too_far); first != files.events.end()) {
    files.warnings.push_back(fmt::format("{} of these events will be rejected. The first is {}",
                                         WithCommas(std::count_if(first, files.events.end(), too_far)),
                                         FutureReason(*first)));
  }
  std::cerr << Summary(files);
  if (!save_to_.empty()) {
    const std::filesystem::path path = std::filesystem::absolute(save_to_);
    RETURN_IF_ERROR(WriteOutputFile(path.parent_path(), path.filename(),
                                    [&](std::ostream& out) { out << SavedMapping(files, options); }));
  }
  return files;
}

}  // namespace segue
