#include "base/json.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace segue {

std::string JsonString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    if (static_cast<unsigned char>(c) < 0x20) {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

std::string PrintableText(std::string_view bytes) {
  const std::string quoted = fmt::format("{:?}", bytes);
  return absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2), {{"\\\"", "\""}, {"\\\\", "\\"}});
}

}  // namespace segue
