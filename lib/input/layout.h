#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "input/mapping.h"

namespace segue::input {

// How a file's text is arranged.
struct Layout {
  bool is_json_lines = false;
  char separator = ',';
  std::vector<std::string> columns;
  size_t body = 0;  // where the first row starts
};

// Finds the separator and the header, which may stand below a title. `text` is padded like a FileBytes'.
absl::StatusOr<Layout> FindLayout(std::string_view text, const FieldRules& rules);

}  // namespace segue::input
