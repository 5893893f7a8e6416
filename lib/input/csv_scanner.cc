#include "input/csv_scanner.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "input/csv_output.h"
#include "input/json_reader.h"

namespace segue::input {
namespace {

static_assert(std::endian::native == std::endian::little);

// The first of `a`, LF and CR, or `end`, found eight bytes at a time.
inline const char* FindBreak(const char* position, const char* end, char a) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto zero_bytes = [](uint64_t word) { return (word - kOnes) & ~word; };
  for (; position < end; position += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, position, sizeof word);
    const uint64_t found =
        zero_bytes(word ^ (kOnes * a)) | zero_bytes(word ^ (kOnes * '\n')) | zero_bytes(word ^ (kOnes * '\r'));
    if (const uint64_t bits = found & (kOnes << 7)) return std::min(position + std::countr_zero(bits) / 8, end);
  }
  return end;
}

}  // namespace

const char* NextLine(const char* position, const char* end) {
  position = FindBreak(position, end, '\n');
  if (end - position >= 2 && position[0] == '\r' && position[1] == '\n') return position + 2;
  return std::min(position + 1, end);
}

inline const char* CsvScanner::FieldEnd(const char* position) const { return FindBreak(position, end_, separator_); }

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
  cells.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  // Copies, which the compiler can keep in registers.
  const char* const end = end_;
  const char separator = separator_;
  for (const char* start = position;;) {
    std::string_view text;
    const char* stop = nullptr;
    // A space, a quote and an apostrophe all come before the bracket.
    if (start < end && *start >= '(') [[likely]] {
      stop = FindBreak(start, end, separator);
      text = {start, stop};
    } else {
      std::string_view unusual;  // apart, so that `text` can stay in registers
      stop = ReadUnusualField(start, unusual);
      text = unusual;
    }
    if (stop == nullptr || cells.size() == kMaxFields) {
      position = NextLine(start, end);
      return stop == nullptr ? Result::kUnclosedQuote : Result::kTooManyFields;
    }
    cells.emplace_back().text = text;
    if (stop == end || *stop != separator) {
      position = stop != end && *stop == '\n' ? stop + 1 : NextLine(stop, end);
      return Result::kRow;
    }
    start = stop + 1;
  }
}

}  // namespace segue::input
