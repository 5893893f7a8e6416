#pragma once

#include <absl/status/status.h>

#include <string_view>

#include "input/mapping.h"
#include "input/text.h"

namespace segue::input {

inline constexpr size_t kMaxNameBytes = 4096;

// Whether text is one of the ways that databases and data frames write a missing value, such as NULL or NaN.
bool IsMissing(std::string_view text);

// The one spelling of an id or a category: 17850.0 is 17850, 007 stays 007, and a missing value is empty.
absl::Status ReadIdentifier(Field field, const Cell& cell, std::string_view& id);

}  // namespace segue::input
