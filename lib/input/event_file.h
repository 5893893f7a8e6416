#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "base/event.h"
#include "input/options.h"

namespace segue {

// The rows of one file that were left out for one reason.
struct SkippedRows {
  int64_t count = 0;
  int64_t first_line = 0;
  std::string explanation;  // of the first
  std::string example;      // the first's text, shortened
};

struct FileReport {
  std::string path;
  std::vector<std::pair<std::string, std::string>> mapping;  // field and rule, as --map takes them
  int64_t rows_read = 0;
  int64_t rows_applied = 0;
  int64_t repeated_events = 0;                 // also in an earlier file, so kept once
  std::map<std::string, SkippedRows> skipped;  // by reason code
  std::vector<std::string> notes;
};

struct EventFiles {
  std::vector<Event> events;   // stably sorted by time
  bool has_ids = false;        // without any, no event repeats another
  bool needs_sorting = false;  // only while the files are being read
  std::string currency;        // of the amounts; empty if neither the settings nor the files name one
  std::vector<FileReport> reports;
  std::vector<std::string> warnings;
  std::vector<std::unique_ptr<char[]>> id_bytes;  // what the events' customer ids point into
};

// Reads CSV, TSV or JSON Lines, plain or gzipped; "-" is standard input. Rows without an id get an
// Event::occurrence, so that files which overlap count once. A file that is ambiguous or mostly unusable is an error
// that names the way out. Uses every core.
absl::StatusOr<EventFiles> ReadEventFiles(const std::vector<std::string>& paths, const InputOptions& options,
                                          const Calendar& calendar);

// For the terminal: each file's mapping, its rows read, applied and skipped by reason, and the warnings.
std::string Summary(const EventFiles& files);

}  // namespace segue
