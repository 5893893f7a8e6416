#include "input/csv_scanner.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <bit>

#include "input/break_marks.h"
#include "input/csv_output.h"
#include "input/json_reader.h"

namespace segue::input {

const char* NextLine(const char* position, const char* end) {
  position = std::find_if(position, end, [](char letter) { return letter == '\n' || letter == '\r'; });
  if (end - position >= 2 && position[0] == '\r' && position[1] == '\n') return position + 2;
  return std::min(position + 1, end);
}

inline uint64_t CsvScanner::BreaksFrom(const char* position) {
  if (position < marked_ || position > marked_ + kMarkedBytes - 128) [[unlikely]] {
    marked_ = position;
    MarkBreaks({position, std::min<size_t>(kMarkedBytes, end_ - position)}, separator_, marks_.data());
  }
  const size_t at = position - marked_;
  return static_cast<uint64_t>((__uint128_t{marks_[at / 64 + 1]} << 64 | marks_[at / 64]) >> at % 64);
}

const char* CsvScanner::FieldEnd(const char* position) {
  while (BreaksFrom(position) == 0) position += 64;
  return position + std::countr_zero(BreaksFrom(position));
}

inline const char* CsvScanner::SkipSpaces(const char* position) const {
  while (position < end_ && *position == ' ') ++position;
  return position;
}

const char* CsvScanner::ReadQuoted(const char* quote, std::string_view& text) {
  const std::string_view rest(quote + 1, std::min<size_t>(end_ - quote - 1, max_field_bytes_));
  size_t close = rest.find('"');
  bool escaped = false;
  for (; close != rest.npos && close + 1 < rest.size() && rest[close + 1] == '"'; escaped = true) {
    close = rest.find('"', close + 2);
  }
  if (close == rest.npos) return nullptr;
  const char* after = SkipSpaces(rest.data() + close + 1);
  if (after == end_ || *after == separator_ || *after == '\n' || *after == '\r') {
    text = rest.substr(0, close);
    if (escaped) text = unescaped_.emplace_back(absl::StrReplaceAll({text.data(), text.size()}, {{"\"\"", "\""}}));
    return after;
  }
  // The quotes are part of the text, as in: "Best" mug.
  const char* field_end = FieldEnd(quote);
  text = {quote, field_end};
  return field_end >= after ? field_end : nullptr;
}

const char* CsvScanner::ReadUnusualField(const char* start, std::string_view& text) {
  const char* first = SkipSpaces(start);
  const char* stop = nullptr;
  if (first < end_ && *first == '"') {
    stop = ReadQuoted(first, text);
  } else {
    stop = FieldEnd(first);
    text = {first, stop};
  }
  if (text.starts_with('\'')) text = WithoutFormulaGuard(text);
  return stop;
}

CsvScanner::Result CsvScanner::Next(const char*& position, std::vector<Cell>& cells) {
  if (!unescaped_.empty()) unescaped_.clear();
  // Copies, which the compiler can keep in registers.
  const char* const end = end_;
  const char separator = separator_;
  // Rows are mostly as wide as the last, so its cells are written over.
  Cell *cell = cells.data(), *room = cell + cells.size();
  uint64_t breaks = 0;  // those not yet passed, of the 64 bytes from `base`
  for (const char *start = position, *base = start;; ++cell) {
    if (cell == room) [[unlikely]] {
      if (cells.size() == kMaxFields) {
        position = NextLine(start, end);
        return Result::kTooManyFields;
      }
      cell = &cells.emplace_back();
      room = cell + 1;
    }
    if (breaks == 0) breaks = BreaksFrom(base = start);
    const char* stop = nullptr;
    // A space, a quote and an apostrophe all come before the bracket.
    if (breaks != 0 && start < end && *start >= '(') [[likely]] {
      stop = base + std::countr_zero(breaks);
      breaks &= breaks - 1;
      cell->text = {start, stop};
    } else {
      breaks = 0;
      stop = ReadUnusualField(start, cell->text);
      if (stop == nullptr) {
        position = NextLine(start, end);
        return Result::kUnclosedQuote;
      }
    }
    if (stop == end || *stop != separator) {
      position = stop != end && *stop == '\n' ? stop + 1 : NextLine(stop, end);
      cells.resize(cell + 1 - cells.data());
      return Result::kRow;
    }
    start = stop + 1;
  }
}

}  // namespace segue::input
