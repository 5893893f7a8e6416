#include "input/chunk_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/short_text.h"

namespace segue::input {
namespace {

constexpr size_t kIdBlockBytes = 32 << 10;

bool IsBlank(const Cell& cell) { return Trim(cell.text).empty(); }

}  // namespace

ChunkReader::ChunkReader(const FileContext& file)
    : file_(file),
      end_(file.text.data() + file.text.size()),
      builder_(file.options, file.calendar, &chunk_.style),
      json_(file.rules, builder_),
      scanner_(file.layout.separator, end_, file.options.max_record_bytes) {}

void ChunkReader::Read(const char* begin, const char* limit, const FileStyle& style, const std::string& currency) {
  chunk_.events.clear();
  chunk_ = {.begin = begin, .events = std::move(chunk_.events), .style = style};
  free_bytes_ = {};
  last_id_ = {};
  builder_.values().set_currency(currency);
  const char* position = begin;
  Timestamp last_time = kNever;
  while (position < limit) {
    const char* row = position;
    const size_t first_event = chunk_.events.size();
    std::optional<absl::Status> status = file_.layout.is_json_lines ? ReadJsonLine(position) : ReadTableRow(position);
    if (!status) continue;
    ++chunk_.rows;
    if (!status->ok()) CountFailure(*status, {row, position});
    for (Event& event : std::span(chunk_.events).subspan(first_event)) {
      event.customer_id = Keep(event.customer_id);
      chunk_.needs_sorting |= event.occurrence == kTimeIsEstimate || event.time < std::exchange(last_time, event.time);
      chunk_.has_ids |= event.id != 0;
      event.occurrence |= file_.index;
    }
  }
  chunk_.end = position;
  chunk_.currency = builder_.values().currency();
  chunk_.purchases_without_amount = std::exchange(builder_.purchases_without_amount, 0);
}

std::optional<absl::Status> ChunkReader::ReadJsonLine(const char*& position) {
  const char* start = std::exchange(position, NextLine(position, end_));
  const std::string_view line = Trim({start, position});
  if (line.empty()) return std::nullopt;
  return std::ssize(line) > file_.options.max_record_bytes ? TooLarge() : json_.Decode({}, line, chunk_.events);
}

inline std::optional<absl::Status> ChunkReader::ReadTableRow(const char*& position) {
  const char* start = position;
  const CsvScanner::Result result = scanner_.Next(position, cells_);
  if (position - start > file_.options.max_record_bytes || result == CsvScanner::Result::kTooManyFields) {
    return TooLarge();
  }
  if (result == CsvScanner::Result::kUnclosedQuote) {
    return absl::InvalidArgumentError("bad_row: a quote is not closed, or not within input.max_record_bytes");
  }
  if (std::ranges::all_of(cells_, IsBlank)) return std::nullopt;
  if (const size_t width = file_.layout.columns.size(); cells_.size() != width) {
    // Some programs leave out empty fields at the end of a row, but a last line without its end was cut short.
    const bool cut_short = position == end_ && position[-1] != '\n' && position[-1] != '\r';
    if (cells_.size() > width ? !std::all_of(cells_.begin() + width, cells_.end(), IsBlank) : cut_short) {
      return absl::InvalidArgumentError(
          fmt::format("bad_row: the row has {} fields and the header has {}", cells_.size(), width));
    }
    cells_.resize(width);
  }
  return builder_.Build(file_.mapping, cells_, chunk_.events);
}

absl::Status ChunkReader::TooLarge() const {
  return absl::InvalidArgumentError(
      fmt::format("too_large: a row may have {} fields and {} bytes (input.max_record_bytes)", kMaxFields,
                  file_.options.max_record_bytes));
}

void ChunkReader::CountFailure(const absl::Status& status, std::string_view row) {
  const std::string_view message(status.message().data(), status.message().size());
  const std::string_view code = message.substr(0, message.find(':'));
  auto found = chunk_.failures.find(code);
  if (found == chunk_.failures.end()) found = chunk_.failures.emplace(code, Failures{0, status, row}).first;
  ++found->second.count;
}

inline std::string_view ChunkReader::Keep(std::string_view id) {
  if (SameShort(id, last_id_)) return last_id_;
  if (free_bytes_.size() < id.size()) {
    free_bytes_ = {chunk_.id_bytes.emplace_back(new char[kIdBlockBytes]).get(), kIdBlockBytes};
  }
  CopyShort(id, free_bytes_.data());
  last_id_ = {free_bytes_.data(), id.size()};
  free_bytes_ = free_bytes_.subspan(id.size());
  return last_id_;
}

}  // namespace segue::input
