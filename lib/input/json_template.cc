#include "input/json_template.h"

#include <bit>

#include "base/short_text.h"

namespace segue::input {
namespace {

constexpr uint64_t kOnes = 0x0101010101010101;
constexpr uint64_t kHighBits = kOnes << 7;

// The first quote, backslash or control character. Collects in `bits` all that it passes, and a few bytes more.
const char* StringEnd(const char* at, uint64_t& bits) {
  for (;; at += sizeof(uint64_t)) {
    const auto word = short_text::Load<uint64_t>(at);
    bits |= word;
    // Flipping one bit puts the quote just above the control characters.
    const uint64_t stops = ((word ^ (kOnes * 2)) - kOnes * 0x21) | ((word ^ (kOnes * '\\')) - kOnes);
    if (const uint64_t found = stops & ~word & kHighBits) return at + std::countr_zero(found) / 8;
  }
}

bool IsOfLiteral(char letter) {
  return static_cast<uint8_t>(letter - '-') <= '9' - '-' || static_cast<uint8_t>((letter | 0x20) - 'a') < 26;
}

}  // namespace

bool JsonTemplate::Match(std::string_view json, std::span<Cell> values) const {
  if (gaps_.empty()) return false;
  const char* at = json.data();
  const char* const end = at + json.size();
  uint64_t bits = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string_view gap = gaps_[i];
    if (end - at <= std::ssize(gap) || !SameShort({at, gap.size()}, gap)) return false;
    const char* const start = at += gap.size();
    if (*start == '"') {
      at = StringEnd(start + 1, bits);
      if (*at != '"') return false;
      values[i] = {{start + 1, at++}};
      continue;
    }
    while (IsOfLiteral(*at)) ++at;
    const std::optional<Cell> literal = at == start ? std::nullopt : LiteralCell({start, at});
    if (!literal) return false;
    values[i] = *literal;
  }
  return std::string_view(at, end) == gaps_.back() && ((bits & kHighBits) == 0 || IsUtf8(json));
}

}  // namespace segue::input
