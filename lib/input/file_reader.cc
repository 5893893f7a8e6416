#include "input/file_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/pages.h"
#include "base/parallel.h"
#include "base/status.h"

namespace segue::input {
namespace {

// Adds what a chunk saw. Returns false if that shows doubtful values to have been read in the wrong way.
template <typename Way>
bool Learn(const Convention<Way>& seen, Convention<Way>& known) {
  known.proofs.insert(seen.proofs.begin(), seen.proofs.end());
  if (known.doubtful.empty()) known.doubtful = seen.doubtful;
  if (known.proofs.size() != 1) return true;
  const Way proven = known.proofs.begin()->first;
  return std::exchange(known.assumed, proven) == proven || known.doubtful.empty();
}

// Threads take chunks in turn, read them at once, and commit them in order. A chunk is read on a guess: that it starts
// with a row and not within quotes, and that the chunks before it change neither the style nor the currency. Where the
// guess fails, it is read again before its commit.
class FileReader {
 public:
  FileReader(const FileContext& file, EventFiles& files, size_t chunk_bytes)
      : file_(file), files_(files), report_(files.reports.back()), first_event_(files.events.size()) {
    const char* end = file.text.data() + file.text.size();
    starts_.push_back(file.text.data() + file.layout.body);
    while (starts_.back() < end) {
      starts_.push_back(NextLine(starts_.back() + std::min<size_t>(chunk_bytes, end - starts_.back()), end));
    }
  }

  absl::Status Run() {
    do {
      files_.events.resize(first_event_);
      pass_ = {.position = starts_[0]};
      // One thread more than there are cores, since one is often waiting for its turn.
      InParallel(std::min(ThreadCount() + 1, starts_.size() - 1), [this](size_t) { Work(); });
    } while (pass_.misread);
    RETURN_IF_ERROR(pass_.error);
    RETURN_IF_ERROR(CheckDates());
    RETURN_IF_ERROR(CheckNumbers());
    return Report();
  }

 private:
  struct Pass {
    const char* position = nullptr;
    size_t taken = 0;
    size_t committed = 0;
    bool misread = false;  // the style turned out to be another, so the file must be read again
    absl::Status error;
    int64_t rows = 0;
    int64_t purchases_without_amount = 0;
    std::map<std::string, Failures> failures;
    std::array<std::string, kFieldCount> json_rules;
  };

  bool Stopped() const { return pass_.misread || !pass_.error.ok(); }

  void Work() {
    ChunkReader reader(file_);
    std::unique_lock lock(mutex_);
    while (!Stopped() && pass_.taken + 1 < starts_.size()) {
      const size_t index = pass_.taken++;
      const FileStyle style = style_;
      const std::string currency = files_.currency;
      const std::span<const Event> fresh = ClaimFreshRoom();
      lock.unlock();
      Prefault(fresh.data(), fresh.size_bytes());
      reader.Read(starts_[index], starts_[index + 1], style, currency);
      lock.lock();
      turn_.wait(lock, [&] { return pass_.committed == index; });
      if (!Stopped()) {
        if (starts_[index] != pass_.position || currency != files_.currency ||
            style.dates.assumed != style_.dates.assumed || style.numbers.assumed != style_.numbers.assumed) {
          reader.Read(pass_.position, starts_[index + 1], style_, files_.currency);
        }
        Commit(reader);
      }
      ++pass_.committed;
      turn_.notify_all();
    }
  }

  // Room that commits will soon fill. Clearing its pages costs more than filling them, and need not hold up the others.
  std::span<const Event> ClaimFreshRoom() {
    constexpr size_t kLead = (6 << 20) / sizeof(Event);
    const std::vector<Event>& events = files_.events;
    if (events.size() < kLead / 8 || events.size() + kLead <= claimed_) return {};
    const size_t first = std::min(std::max(claimed_, events.size()), events.capacity());
    claimed_ = std::min(first + kLead / 3, events.capacity());
    return {events.data() + first, claimed_ - first};
  }

  void Commit(ChunkReader& reader) {
    Chunk& chunk = reader.chunk();
    const bool dates_hold = Learn(chunk.style.dates, style_.dates);
    pass_.misread = !Learn(chunk.style.numbers, style_.numbers) || !dates_hold;
    pass_.position = chunk.end;
    pass_.rows += chunk.rows;
    pass_.purchases_without_amount += chunk.purchases_without_amount;
    files_.currency = chunk.currency;
    for (const auto& [code, failures] : chunk.failures) {
      const auto [total, added] = pass_.failures.emplace(code, failures);
      if (!added) total->second.count += failures.count;
      if (pass_.error.ok()) pass_.error = CheckForMissingSetting(code, failures);
    }
    for (int field = 0; field < kFieldCount; ++field) {
      if (pass_.json_rules[field].empty()) pass_.json_rules[field] = reader.json().rules_used()[field];
    }
    std::vector<Event>& events = files_.events;
    const bool follows = events.empty() || chunk.events.empty() || events.back().time <= chunk.events.front().time;
    files_.has_ids |= chunk.has_ids;
    files_.needs_sorting |= chunk.needs_sorting || !follows;
    if (events.size() + chunk.events.size() > events.capacity()) {
      const size_t expected = chunk.events.size() * (starts_.size() - 1 - pass_.committed);
      // Spare capacity costs nothing until it is used, and saves a copy when more files follow.
      events.reserve(2 * events.size() + expected + std::min<size_t>(4 * expected, 10'000'000));
      PreferHugePages(events);
    }
    events.insert(events.end(), chunk.events.begin(), chunk.events.end());
    std::ranges::move(chunk.id_bytes, std::back_inserter(files_.id_bytes));
  }

  int64_t LineOf(std::string_view row) const {
    int64_t line = 0;
    const char* end = file_.text.data() + file_.text.size();
    for (const char* start = file_.text.data(); start <= row.data(); start = NextLine(start, end)) ++line;
    return line;
  }

  static std::string Explanation(const std::string& code, const Failures& failures) {
    return std::string(failures.first.message().substr(code.size() + 2));
  }

  absl::Status CheckForMissingSetting(const std::string& code, const Failures& failures) const {
    const bool of_encoding = code == "bad_encoding";
    if (!absl::IsFailedPrecondition(failures.first) || (of_encoding && !file_.options.encoding.empty())) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(fmt::format(
        "line {}: {}{}", LineOf(failures.first_row), Explanation(code, failures),
        of_encoding ? "; name the encoding, as in --encoding windows-1252, or skip such rows with --encoding utf-8"
                    : ""));
  }

  absl::Status CheckDates() {
    const auto& [assumed, proofs, doubtful] = style_.dates;
    if (proofs.size() > 1) {
      return absl::InvalidArgumentError(
          fmt::format("{} has the day first and {} the month; choose with --date-order dmy or mdy (input.date_order)",
                      Quoted(proofs.at(DateOrder::kDayFirst)), Quoted(proofs.at(DateOrder::kMonthFirst))));
    }
    if (doubtful.empty()) return absl::OkStatus();
    if (proofs.empty()) {
      return absl::InvalidArgumentError(
          fmt::format("no date shows whether {} has the day or the month first; choose with --date-order dmy or mdy "
                      "(input.date_order)",
                      Quoted(doubtful)));
    }
    report_.notes.push_back(fmt::format("dates have the {} first, as {} shows",
                                        assumed == DateOrder::kDayFirst ? "day" : "month", Quoted(proofs.at(assumed))));
    return absl::OkStatus();
  }

  absl::Status CheckNumbers() {
    const auto& [assumed, proofs, doubtful] = style_.numbers;
    if (doubtful.empty() || proofs.size() == 1) return absl::OkStatus();
    // Where the comma is the decimal mark, files have another separator.
    if (proofs.empty() && file_.layout.separator == ',') {
      report_.notes.push_back(
          fmt::format("{} was read with the point as the decimal mark; if that is wrong, give "
                      "--decimal-mark comma",
                      Quoted(doubtful)));
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(
        fmt::format("the other numbers do not settle how to read {}; choose with --decimal-mark point or comma "
                    "(input.decimal_mark)",
                    Quoted(doubtful)));
  }

  absl::Status Report() {
    for (int field = 0; field < kFieldCount; ++field) {
      const std::string& rule =
          file_.layout.is_json_lines ? pass_.json_rules[field] : file_.mapping.sources[field].rule;
      const bool turned_off = file_.rules[field] && file_.rules[field]->empty();
      if (!rule.empty() || turned_off) report_.mapping.emplace_back(kFieldNames[field], rule);
    }
    if (pass_.purchases_without_amount > 0) {
      report_.notes.push_back(
          fmt::format("purchases with no amount, counted as 0: {}", pass_.purchases_without_amount));
    }
    report_.rows_read = report_.rows_applied = pass_.rows;
    int64_t unusable = 0;
    const SkippedRows* commonest = nullptr;
    for (const auto& [code, failures] : pass_.failures) {
      const SkippedRows& skipped =
          report_.skipped[code] = {failures.count, LineOf(failures.first_row), Explanation(code, failures),
                                   Excerpt(Trim(failures.first_row), 160)};
      report_.rows_applied -= failures.count;
      if (absl::IsCancelled(failures.first) || absl::IsNotFound(failures.first)) continue;
      unusable += failures.count;
      if (!commonest || skipped.count > commonest->count) commonest = &skipped;
    }
    if (!commonest || unusable <= file_.options.max_rejected_share * (unusable + report_.rows_applied)) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(
        fmt::format("{} of {} rows are unusable, more than input.max_rejected_share allows. Line {}: {}", unusable,
                    pass_.rows, commonest->first_line, commonest->explanation));
  }

  const FileContext& file_;
  EventFiles& files_;
  FileReport& report_;
  size_t first_event_;
  size_t claimed_ = 0;               // events for which there is fresh room
  std::vector<const char*> starts_;  // of each chunk, and then the end
  std::mutex mutex_;
  std::condition_variable turn_;
  FileStyle style_;
  Pass pass_;
};

}  // namespace

absl::Status ReadRows(const FileContext& file, EventFiles& files, size_t chunk_bytes) {
  return FileReader(file, files, chunk_bytes).Run();
}

}  // namespace segue::input
