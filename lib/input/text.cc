#include "input/text.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>

#include "base/short_text.h"

namespace segue::input {

std::string_view TrimSlowly(std::string_view text) {
  const auto blank = [](char letter) { return letter == '\0' || absl::ascii_isspace(letter); };
  for (size_t size = 0; !text.empty() && size != text.size();) {
    size = text.size();
    if (blank(text.front())) {
      text.remove_prefix(1);
    } else if (blank(text.back())) {
      text.remove_suffix(1);
    } else if (!ConsumePrefix(text, kNoBreakSpace)) {
      ConsumeSuffix(text, kNoBreakSpace);
    }
  }
  return text;
}

bool IsUtf8(std::string_view text) {
  uint64_t bits = 0;
  size_t at = 0;
  for (; at + sizeof bits <= text.size(); at += sizeof bits) bits |= short_text::Load<uint64_t>(&text[at]);
  for (; at < text.size(); ++at) bits |= static_cast<uint8_t>(text[at]);
  return (bits & 0x8080808080808080) == 0 || simdjson::validate_utf8(text.data(), text.size());
}

bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, absl::ascii_tolower, absl::ascii_tolower);
}

std::string Folded(std::string_view text) {
  std::string folded;
  for (const char letter : Trim(text)) {
    if (absl::ascii_isalnum(letter) || !absl::ascii_isascii(letter)) folded += absl::ascii_tolower(letter);
  }
  return folded;
}

std::string Excerpt(std::string_view text, size_t max_bytes) {
  size_t size = std::min(text.size(), max_bytes);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  const bool valid = IsUtf8(text.substr(0, size));
  std::string excerpt;
  for (const unsigned char letter : text.substr(0, size)) {
    if (absl::ascii_iscntrl(letter) || (letter >= 0x80 && !valid)) {
      excerpt += letter == '\t' ? "\\t" : fmt::format("\\x{:02x}", letter);
    } else {
      excerpt += static_cast<char>(letter);
    }
  }
  return size < text.size() ? excerpt + "..." : excerpt;
}

std::string Quoted(std::string_view text) { return '"' + Excerpt(text) + '"'; }

}  // namespace segue::input
