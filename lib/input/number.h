#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "input/options.h"

namespace segue::input {

// digits x 10^exponent, exact to 18 digits, so that an amount rounds alike from text and from a double.
struct Decimal {
  int64_t digits = 0;
  int exponent = 0;
};

struct ParsedNumber {
  Decimal value;
  std::string_view currency;               // a symbol or code written beside it
  DecimalMark shown = DecimalMark::kAuto;  // the mark, if the text proves it
  bool ambiguous = false;                  // such as 1.234 or 1,234
};

// Reads 12.5, 1e3, $1,234.50, 1.234,50 €, (12.00) and the like. An ambiguous number has the decimal mark `assumed`.
bool ParseNumber(std::string_view text, DecimalMark assumed, ParsedNumber& number);

// The shortest decimal that reads back as `value`; nothing for NaN and the infinities.
std::optional<Decimal> ToDecimal(double value);

// a x b x 10^shift, with halves rounded away from zero; nothing if the size of that exceeds `limit`.
std::optional<int64_t> RoundedProduct(Decimal a, Decimal b, int shift, int64_t limit);

inline constexpr Decimal kOne{1, 0};

}  // namespace segue::input
