#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "input/text.h"

namespace segue::input {

// The cell for a number, true, false, null or NaN. None for any other token.
inline std::optional<Cell> LiteralCell(std::string_view token) {
  if (IsDigit(token[0]) || token[0] == '-' || token == "true" || token == "false") return Cell{token, Cell::kLiteral};
  // Python writes NaN for a missing value, which matters only in a field that is used.
  if (token == "NaN") return Cell{token};
  return token == "null" ? std::optional(Cell{}) : std::nullopt;
}

// A producer's records mostly differ only in their values. This holds the text between the values of a record that
// was parsed, and reads another with the same text several times faster than a parser.
class JsonTemplate {
 public:
  // Matches nothing, until it has been given gaps.
  void Clear() { gaps_.clear(); }
  // The text before a value, or after the last. It must stay valid.
  void AddGap(std::string_view gap) { gaps_.push_back(gap); }

  // Overwrites `values`, of which there is one fewer than gaps. False if the record differs in more than its values,
  // or has an escape. Eight zero bytes must follow it.
  bool Match(std::string_view json, std::span<Cell> values) const;

 private:
  std::vector<std::string_view> gaps_;
};

}  // namespace segue::input
