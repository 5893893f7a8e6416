#pragma once

#include <array>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "input/text.h"

namespace segue::input {

// The start of the line after the one that holds `position`. Lines end with LF, CRLF or CR.
const char* NextLine(const char* position, const char* end);

// Splits delimited text into rows, as RFC 4180 does, but allowing spaces around quoted fields and quotes within
// unquoted ones. A quote that never closes spoils only its own line.
class CsvScanner {
 public:
  enum class Result { kRow, kUnclosedQuote, kTooManyFields };

  // No quoted field may be longer than `max_field_bytes`.
  CsvScanner(char separator, const char* end, size_t max_field_bytes)
      : separator_(separator), end_(end), max_field_bytes_(max_field_bytes) {}

  // Reads the row at `position` and moves past it. `cells` is empty or from an earlier call, and valid until the next.
  Result Next(const char*& position, std::vector<Cell>& cells);

 private:
  static constexpr size_t kMarkedBytes = 4096;

  // A bit for each of the 64 bytes from `position`, set where a field would end. Those past the end mean nothing.
  uint64_t BreaksFrom(const char* position);
  const char* FieldEnd(const char* position);
  const char* SkipSpaces(const char* position) const;
  // Returns the end of the field that opens at `quote`, or null if it does not close.
  const char* ReadQuoted(const char* quote, std::string_view& text);
  // The same for any field.
  const char* ReadUnusualField(const char* start, std::string_view& text);

  char separator_;
  const char* end_;
  size_t max_field_bytes_;
  std::deque<std::string> unescaped_;
  const char* marked_ = end_;  // where `marks_` begin
  std::array<uint64_t, kMarkedBytes / 64 + 1> marks_{1};
};

}  // namespace segue::input
