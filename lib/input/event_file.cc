#include "input/event_file.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

#include "base/status.h"
#include "input/event_order.h"
#include "input/file_bytes.h"
#include "input/file_reader.h"
#include "input/recognition.h"
#include "input/vocabulary.h"

namespace segue {
namespace {

using namespace input;

absl::Status WithoutCode(const absl::Status& status) {
  return absl::InvalidArgumentError(status.message().substr(status.message().find(' ') + 1));
}

// Rows of cancelled orders would count as purchases, and only the user knows what each status means.
void NoteUnusedStatus(const FileContext& file, FileReport& report) {
  if (file.mapping.sources[kKind].mapped() || file.mapping.sources[kOutcome].mapped() || file.rules[kKind]) return;
  for (const std::string& column : file.layout.columns) {
    if (!Folded(column).ends_with("status")) continue;
    report.notes.push_back(fmt::format(
        "every row counts, whatever its {0}; to leave some out, give --map 'kind={0}[cancelled=skip,*=purchase]'",
        Excerpt(column)));
    return;
  }
}

absl::Status ReadFile(const std::string& path, const std::vector<Rule>& rules, bool one_of_many,
                      const InputOptions& options, const Calendar& calendar, EventFiles& files) {
  ASSIGN_OR_RETURN(const FileBytes bytes, LoadText(path, options.encoding));
  FileContext file{.options = options, .calendar = calendar, .text = bytes.text, .rules = RulesFor(rules, path)};
  file.index = files.reports.size() - 1;
  ASSIGN_OR_RETURN(file.layout, FindLayout(file.text, file.rules));
  if (!file.layout.is_json_lines) {
    // Among several files, a rule for all of them applies to those that have its column.
    std::vector<Rule> usable = rules;
    std::erase_if(usable, [&](const Rule& rule) {
      return one_of_many && rule.source == "*" && !BindRule(rule.field, rule.text, file.layout.columns);
    });
    file.rules = RulesFor(usable, path);
    auto mapping = RecogniseColumns(file.layout.columns, file.rules, path);
    if (!mapping.ok()) {
      const bool is_text = std::ranges::all_of(file.layout.columns, IsUtf8);
      return WithoutCode(is_text ? mapping.status()
                                 : absl::InvalidArgumentError(std::string(mapping.status().message()) +
                                                              ", or name the file's encoding with --encoding"));
    }
    file.mapping = *std::move(mapping);
    NoteUnusedStatus(file, files.reports.back());
  }
  return ReadRows(file, files);
}

// A --map that changed nothing is most likely a slip of the keyboard.
absl::Status CheckMapsWereUsed(const std::vector<Rule>& rules, const InputOptions& options, const EventFiles& files) {
  for (const Rule& rule : std::span(rules).last(options.map.size())) {
    const std::string_view field = kFieldNames[rule.field];
    const auto used_by = [&](const FileReport& report) {
      const std::string chosen = RulesFor(rules, report.path)[rule.field].value_or("");
      return rule.AppliesTo(report.path) && std::ranges::any_of(report.mapping, [&](const auto& entry) {
               return entry.first == field && (entry.second.ends_with(chosen) || chosen.ends_with("." + entry.second));
             });
    };
    if (std::ranges::any_of(files.reports, used_by)) continue;
    return absl::InvalidArgumentError(
        fmt::format("--map {}{}={} fits no file: check the names of the file and the column",
                    rule.source == "*" ? "" : rule.source + ":", field, rule.text));
  }
  return absl::OkStatus();
}

// A booking that has only a slot is dated no later than the last thing that happened, so that slots in the future do
// not age every customer.
void SettleEstimatedTimes(std::vector<Event>& events) {
  Timestamp last = kNever;
  bool has_estimates = false;
  for (const Event& event : events) {
    has_estimates |= (event.occurrence & kTimeIsEstimate) != 0;
    if (!(event.occurrence & kTimeIsEstimate)) last = std::max(last, event.time);
  }
  if (!has_estimates) return;
  if (last == kNever) last = FloorTo(WallTime(), kDay);
  for (Event& event : events) {
    event.occurrence &= ~kTimeIsEstimate;
    event.time = std::min(event.time, last);
  }
}

// The same for ids that differ only in case, in final full stops, or in their Unicode form.
std::string LookOf(std::string_view id) {
  const std::string text(id.substr(0, id.find_last_not_of('.') + 1));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> folded(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
  return folded ? reinterpret_cast<const char*>(folded.get()) : text;
}

std::vector<std::string> IdWarnings(const std::vector<Event>& events) {
  constexpr size_t kSampleSize = 20'000;
  constexpr size_t kMinCustomersToStandOut = 50;
  const size_t stride = events.size() / kSampleSize + 1;
  absl::flat_hash_map<std::string_view, size_t> counts;
  counts.reserve(std::min(events.size(), kSampleSize));
  std::vector<std::string_view> distinct;
  for (size_t i = 0; i < events.size(); i += stride) {
    const std::string_view id = events[i].customer_id;
    size_t& count = counts[id];
    if (count == 0) distinct.push_back(id);
    count += stride;
  }
  std::vector<std::string> warnings;
  for (const auto& [id, count] : counts) {
    const bool stands_out = counts.size() >= kMinCustomersToStandOut && count * 5 > events.size();
    if (!stands_out && (count < 2 || !IsPlaceholderName(id))) continue;
    warnings.push_back(fmt::format(
        "customer {} has {:.1f}% of the events and may be a placeholder for many people; to leave it out, give --set "
        "input.ignore_customers={}",
        Quoted(id), 100.0 * count / events.size(), Excerpt(id)));
  }
  std::ranges::sort(warnings);
  absl::flat_hash_map<std::string, std::string_view> spellings;
  spellings.reserve(distinct.size());
  for (const std::string_view id : distinct) {
    const std::string_view other =
        spellings.try_emplace(std::ranges::all_of(id, IsDigit) ? std::string(id) : LookOf(id), id).first->second;
    if (other == id) continue;
    warnings.push_back(
        fmt::format("{} and {} count as two customers, as ids must match exactly, in case and in Unicode form",
                    Quoted(other), Quoted(id)));
    break;
  }
  return warnings;
}

std::string NameOf(const std::string& path) { return path == "-" ? "standard input" : path; }

}  // namespace

absl::StatusOr<EventFiles> ReadEventFiles(const std::vector<std::string>& paths, const InputOptions& options,
                                          const Calendar& calendar) {
  RETURN_IF_ERROR(Validate(options));
  ASSIGN_OR_RETURN(const std::vector<Rule> rules, ParseRules(options));
  EventFiles files{.currency = absl::AsciiStrToUpper(options.currency)};
  for (uint32_t index = 0; index < paths.size(); ++index) {
    files.reports.push_back({.path = paths[index]});
    RETURN_IF_ERROR(
        WithContext(ReadFile(paths[index], rules, paths.size() > 1, options, calendar, files), NameOf(paths[index])));
  }
  if (files.events.empty()) return absl::InvalidArgumentError("found no events\n" + Summary(files));
  RETURN_IF_ERROR(CheckMapsWereUsed(rules, options, files));
  if (std::exchange(files.needs_sorting, false)) {
    SettleEstimatedTimes(files.events);
    SortByTime(files.events);
  }
  const std::vector<int64_t> repeated = NumberOccurrences(paths.size(), files.events);
  for (size_t index = 0; index < paths.size(); ++index) files.reports[index].repeated_events = repeated[index];
  files.warnings = IdWarnings(files.events);
  return files;
}

std::string Summary(const EventFiles& files) {
  std::string text;
  const auto out = std::back_inserter(text);
  for (const FileReport& report : files.reports) {
    fmt::format_to(out, "{}: {} rows read, {} applied, {} skipped\n", NameOf(report.path), report.rows_read,
                   report.rows_applied, report.rows_read - report.rows_applied);
    for (const auto& [field, rule] : report.mapping) {
      fmt::format_to(out, "  {:<16} <- {}\n", field, rule.empty() ? "(nothing)" : Excerpt(rule, 200));
    }
    for (const auto& [code, rows] : report.skipped) {
      fmt::format_to(out, "  skipped {} as {}: {}\n    line {}: {}\n", rows.count, code, rows.explanation,
                     rows.first_line, rows.example);
    }
    if (report.repeated_events > 0) {
      fmt::format_to(out, "  note: events that an earlier file has too, counted once: {}\n", report.repeated_events);
    }
    for (const std::string& note : report.notes) fmt::format_to(out, "  note: {}\n", note);
  }
  for (const std::string& warning : files.warnings) fmt::format_to(out, "warning: {}\n", warning);
  return text;
}

}  // namespace segue
