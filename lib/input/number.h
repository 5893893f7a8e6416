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

// digits x 10^exponent, with halves rounded away from zero. A result beyond 64 bits is only sure to be beyond them.
__int128 Shifted(__int128 digits, int exponent);

// a x b x 10^shift, rounded likewise; nothing if the size of that exceeds `limit`.
inline std::optional<int64_t> RoundedProduct(const Decimal& a, const Decimal& b, int shift, int64_t limit) {
  static constexpr int64_t kScales[] = {1, 10, 100, 1000, 10'000, 100'000, 1'000'000};
  const int exponent = a.exponent + b.exponent + shift;
  __int128 product = __int128{a.digits} * b.digits;
  // The usual price and quantity need no rounding.
  const bool usual = exponent >= 0 && exponent < std::ssize(kScales) && product == static_cast<int64_t>(product);
  product = usual ? __int128{static_cast<int64_t>(product)} * kScales[exponent] : Shifted(product, exponent);
  if (product > limit || product < -limit) return std::nullopt;
  return static_cast<int64_t>(product);
}

inline constexpr Decimal kOne{1, 0};

}  // namespace segue::input
