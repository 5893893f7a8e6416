#pragma once

#include <cstdint>
#include <string_view>

namespace segue::input {

// Sets bit i of `marks` where text[i] is `separator`, LF or CR, and for the end of the text. Writes whole words.
void MarkBreaks(std::string_view text, char separator, uint64_t* marks);

}  // namespace segue::input
