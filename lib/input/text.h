#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace segue::input {

// One value of a row or a record. The text belongs to the parser that made it.
struct Cell {
  enum Type : uint8_t {
    kText,
    kLiteral,  // a JSON number, as written
    kList,     // a JSON array, which no field accepts
    kDouble,   // in `number`
    kMillis,   // a time, in `number`
  };

  std::string_view text;
  Type type = kText;
  double number = 0;

  bool empty() const { return type == kText && text.empty(); }
  bool operator==(const Cell&) const = default;
};

inline constexpr std::string_view kNoBreakSpace = "\u00a0";

constexpr bool IsDigit(char letter) { return letter >= '0' && letter <= '9'; }

inline bool ConsumePrefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

inline bool ConsumeSuffix(std::string_view& text, std::string_view suffix) {
  const bool found = text.ends_with(suffix);
  if (found) text.remove_suffix(suffix.size());
  return found;
}

std::string_view TrimSlowly(std::string_view text);

inline bool IsTrimmed(std::string_view text) {
  const auto visible = [](char letter) { return static_cast<signed char>(letter) > ' '; };
  return text.empty() || (visible(text.front()) && visible(text.back()));
}

// Removes white space, no-break spaces and NUL padding from both ends.
inline std::string_view Trim(std::string_view text) { return IsTrimmed(text) ? text : TrimSlowly(text); }

bool IsUtf8(std::string_view text);
bool EqualsIgnoringCase(std::string_view a, std::string_view b);

// In lower case, without ASCII spaces and punctuation: "Customer ID" and "customer_id" are both "customerid".
std::string Folded(std::string_view text);

// For messages: short, valid UTF-8 and free of control characters, whatever `text` holds.
std::string Excerpt(std::string_view text, size_t max_bytes = 60);
std::string Quoted(std::string_view text);

}  // namespace segue::input
