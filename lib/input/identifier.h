#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <string_view>

#include "input/mapping.h"
#include "input/text.h"

namespace segue::input {

inline constexpr size_t kMaxNameBytes = 4096;

// Whether text is one of the ways that databases and data frames write a missing value, such as NULL or NaN.
inline bool IsMissing(std::string_view text) {
  static constexpr std::string_view kWords[] = {"NULL", "null", "NaN",  "nan", "NaT", "NA",        "N/A",   "n/a",
                                                "#N/A", "<NA>", "None", "\\N", "-",   "undefined", "(null)"};
  if (text.empty()) return true;
  return !IsDigit(text.front()) && !IsDigit(text.back()) && std::ranges::find(kWords, text) != std::end(kWords);
}

// The one spelling of an id or a category: 17850.0 is 17850, 007 stays 007, and a missing value is empty.
absl::Status ReadIdentifier(Field field, const Cell& cell, std::string_view& id);

}  // namespace segue::input
