#include "input/identifier.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/event.h"

namespace segue::input {
namespace {

bool AllDigits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, IsDigit); }

// Whether the rest of a number, after its first digit, is like that of 2.98725E+13. A hexadecimal id such as 1e5 is
// not.
bool IsScientific(std::string_view rest) {
  const size_t e = rest.find_first_of("eE");
  if (e == std::string_view::npos) return false;
  std::string_view power = rest.substr(e + 1);
  const bool has_sign = ConsumePrefix(power, "+");
  const bool has_fraction = (rest[0] == '.' || rest[0] == ',') && AllDigits(rest.substr(1, e - 1));
  return AllDigits(power) && (has_fraction || (e == 0 && has_sign));
}

[[gnu::cold]] absl::Status BadIdentifier(Field field, std::string_view id, std::string_view problem) {
  const std::string_view code = field == kCustomerId ? "bad_customer" : field == kCategory ? "bad_category" : "bad_id";
  return absl::InvalidArgumentError(fmt::format("{}: {} {} {}", code, kFieldNames[field], Quoted(id), problem));
}

}  // namespace

absl::Status ReadUnusualIdentifier(Field field, const Cell& cell, std::string_view& id) {
  if (cell.type == Cell::kList) return BadIdentifier(field, id, "is a list");
  if (const size_t limit = field == kCustomerId ? kMaxCustomerIdBytes : kMaxNameBytes; id.size() > limit) {
    return BadIdentifier(field, id, fmt::format("is longer than {} bytes", limit));
  }
  const size_t digits = std::ranges::find_if_not(id, [](char letter) { return IsDigit(letter); }) - id.begin();
  if (digits == id.size()) return absl::OkStatus();
  const std::string_view rest = id.substr(digits);
  if (digits > 0 && rest.size() > 1 && (rest[0] == '.' || rest == ",0") &&
      rest.find_first_not_of('0', 1) == rest.npos) {
    id = id.substr(0, digits);
  } else if (digits == 1 && IsScientific(rest)) {
    return BadIdentifier(field, id, "lost digits in a spreadsheet; export the column as text");
  } else if (digits == 0 && IsMissing(id)) {
    id = {};
  } else if (!IsUtf8(rest)) {
    return absl::FailedPreconditionError(
        fmt::format("bad_encoding: {} {} is not UTF-8", kFieldNames[field], Quoted(id)));
  }
  return absl::OkStatus();
}

}  // namespace segue::input
