#pragma once

#include <string_view>

namespace segue::input {

// The currency symbol or ISO 4217 code at the start or the end of `text`, if there is one.
std::string_view LeadingCurrency(std::string_view text);
std::string_view TrailingCurrency(std::string_view text);

// The code that a symbol stands for: `home` if that currency is written so ($ for CAD), or else the most common one.
// Any other text is returned as it is.
std::string_view CurrencyCode(std::string_view name, std::string_view home);

}  // namespace segue::input
