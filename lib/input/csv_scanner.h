#pragma once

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

  // Eight bytes past `end` must be readable. No quoted field may be longer than `max_field_bytes`.
  CsvScanner(char separator, const char* end, size_t max_field_bytes)
      : separator_(separator), end_(end), max_field_bytes_(max_field_bytes) {}

  // Reads the row at `position` and moves past it. The cells are valid until the next call.
  Result Next(const char*& position, std::vector<Cell>& cells);

 private:
  const char* FieldEnd(const char* position) const;
  const char* SkipSpaces(const char* position) const;
  // Returns the end of the field that opens at `quote`, or null if it does not close.
  const char* ReadQuoted(const char* quote, std::string_view& text);
  // The same for any field.
  const char* ReadUnusualField(const char* start, std::string_view& text);

  char separator_;
  const char* end_;
  size_t max_field_bytes_;
  std::deque<std::string> unescaped_;
};

}  // namespace segue::input
