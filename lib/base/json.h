#pragma once

#include <string>
#include <string_view>

namespace segue {

// UTF-8 text as a quoted JSON string.
std::string JsonString(std::string_view text);

// Any bytes as one line of valid UTF-8 that is safe in a terminal: control characters and stray bytes are escaped.
std::string PrintableText(std::string_view bytes);

}  // namespace segue
