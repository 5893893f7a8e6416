#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <string_view>

#include "base/short_text.h"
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

// Whether an id is short, in ASCII, and either all digits or a word: most are, and need no closer look.
inline bool IsPlainIdentifier(std::string_view id) {
  using short_text::Load;
  constexpr uint64_t kOnes = 0x0101010101010101;
  if (id.size() < 4 || id.size() > 16) return false;
  const char* end = id.data() + id.size();
  const uint64_t head =
      id.size() < 8 ? uint64_t{Load<uint32_t>(id.data())} << 32 | Load<uint32_t>(end - 4) : Load<uint64_t>(id.data());
  const uint64_t tail = id.size() < 8 ? head : Load<uint64_t>(end - 8);
  if (!IsDigit(id[0])) return ((head | tail) & kOnes << 7) == 0 && !IsMissing(id);
  const auto others = [](uint64_t word) { return word | (word - kOnes * '0') | (word + kOnes * (0x7F - '9')); };
  return ((others(head) | others(tail)) & kOnes << 7) == 0;
}

absl::Status ReadUnusualIdentifier(Field field, const Cell& cell, std::string_view& id);

// The one spelling of an id or a category: 17850.0 is 17850, 007 stays 007, and a missing value is empty.
inline absl::Status ReadIdentifier(Field field, const Cell& cell, std::string_view& id) {
  id = cell.text;
  return cell.type != Cell::kList && IsPlainIdentifier(id) ? absl::OkStatus() : ReadUnusualIdentifier(field, cell, id);
}

}  // namespace segue::input
