#include "input/number.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "input/currency.h"
#include "input/text.h"

namespace segue::input {
namespace {

constexpr size_t kMaxDigits = 18;
constexpr size_t kMaxNumberBytes = 100;
constexpr size_t kNowhere = std::string_view::npos;

constexpr auto kPowersOfTen = [] {
  std::array<__int128, 38> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// Whether a lone mark at `position` could also separate thousands.
bool CouldGroup(std::string_view digits, size_t position) {
  return digits.size() - position == 4 && position >= 1 && position <= 3 && digits[0] != '0';
}

// The common case: digits with at most one mark.
[[gnu::always_inline]] inline bool ParsePlain(std::string_view text, DecimalMark assumed, ParsedNumber& number) {
  const bool negative = ConsumePrefix(text, "-");
  if (text.empty() || text.size() > kMaxDigits) return false;
  int64_t digits = 0;
  size_t mark = kNowhere;
  for (size_t i = 0; i < text.size(); ++i) {
    if (IsDigit(text[i])) {
      digits = digits * 10 + (text[i] - '0');
    } else if ((text[i] == '.' || text[i] == ',') && mark == kNowhere && text.size() > 1) {
      mark = i;
    } else {
      return false;
    }
  }
  number.value = {negative ? -digits : digits, 0};
  if (mark == kNowhere) return true;
  const DecimalMark written = text[mark] == '.' ? DecimalMark::kPoint : DecimalMark::kComma;
  number.ambiguous = CouldGroup(text, mark);
  if (!number.ambiguous) number.shown = written;
  if (!number.ambiguous || written == assumed) number.value.exponent = -static_cast<int>(text.size() - mark - 1);
  return true;
}

// Removes the sign, brackets and currency from around the digits.
bool Unwrap(std::string_view& text, bool& negative, std::string_view& currency) {
  int signs = 0;
  for (size_t before = 0; before != text.size() && !(text = Trim(text)).empty();) {
    before = text.size();
    if (text.size() > 2 && text.front() == '(' && text.back() == ')') {
      text = text.substr(1, text.size() - 2);
      negative = true;
      ++signs;
    } else if (ConsumePrefix(text, "-") || ConsumePrefix(text, "\u2212") || ConsumeSuffix(text, "-")) {
      negative = true;
      ++signs;
    } else if (ConsumePrefix(text, "+")) {
      ++signs;
    } else if (currency.empty() && !IsDigit(text.front()) && !LeadingCurrency(text).empty()) {
      currency = LeadingCurrency(text);
      text.remove_prefix(currency.size());
    } else if (currency.empty() && !IsDigit(text.back())) {
      currency = TrailingCurrency(text);
      text.remove_suffix(currency.size());
    }
  }
  return signs <= 1;
}

void AppendDigit(char digit, bool in_fraction, Decimal& value) {
  const bool fits = value.digits < kPowersOfTen[kMaxDigits - 1];
  if (fits) value.digits = value.digits * 10 + (digit - '0');
  value.exponent += !fits - in_fraction;
}

// Groups have three digits, or two before the last as in India.
bool AppendWholePart(std::string_view text, Decimal& value) {
  constexpr std::string_view kSeparators[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  const auto consume_separator = [&text](std::string_view separator) { return ConsumePrefix(text, separator); };
  for (bool first = true;; first = false) {
    size_t size = 0;
    for (; size < text.size() && IsDigit(text[size]); ++size) AppendDigit(text[size], false, value);
    text.remove_prefix(size);
    if (text.empty()) return first || size == 3;
    if (size < (first ? 1 : 2) || size > 3 || std::ranges::none_of(kSeparators, consume_separator)) return false;
  }
}

bool ParseGrouped(std::string_view text, ParsedNumber& number) {
  if (const size_t e = text.find_first_of("eE"); e != kNowhere) {
    std::string_view power = text.substr(e + 1);
    ConsumePrefix(power, "+");
    int16_t exponent = 0;
    const auto [end, error] = std::from_chars(power.data(), power.data() + power.size(), exponent);
    if (error != std::errc() || end != power.data() + power.size()) return false;
    number.value.exponent = exponent;
    text = text.substr(0, e);
  }
  if (std::ranges::none_of(text, IsDigit)) return false;
  size_t mark = text.find_last_of(".,");
  if (mark != kNowhere) {
    const bool repeated = text.find(text[mark]) != mark;
    number.shown = (text[mark] == '.') != repeated ? DecimalMark::kPoint : DecimalMark::kComma;
    if (repeated) mark = kNowhere;
  }
  if (!AppendWholePart(text.substr(0, mark), number.value)) return false;
  for (const char digit : mark == kNowhere ? "" : text.substr(mark + 1)) {
    if (!IsDigit(digit)) return false;
    AppendDigit(digit, true, number.value);
  }
  return true;
}

}  // namespace

bool ParseNumber(std::string_view text, DecimalMark assumed, ParsedNumber& number) {
  number = {};
  if (ParsePlain(text, assumed, number)) return true;
  bool negative = false;
  if (text.size() > kMaxNumberBytes || !Unwrap(text, negative, number.currency)) return false;
  if (!ParsePlain(text, assumed, number) && !ParseGrouped(text, number)) return false;
  if (negative) number.value.digits = -number.value.digits;
  return true;
}

std::optional<Decimal> ToDecimal(double value) {
  if (!std::isfinite(value)) return std::nullopt;
  if (std::abs(value) < 1e9) {
    const auto millionths = static_cast<int64_t>(value * 1e6 + std::copysign(0.5, value));
    if (static_cast<double>(millionths) / 1e6 == value) return Decimal{millionths, -6};
  }
  char text[32];
  const char* end = std::to_chars(text, std::end(text), value).ptr;
  ParsedNumber number;
  ParseNumber({text, end}, DecimalMark::kPoint, number);
  return number.value;
}

__int128 Shifted(__int128 digits, int exponent) {
  __int128 size = digits < 0 ? -digits : digits;
  if (size == 0 || -exponent >= std::ssize(kPowersOfTen)) return 0;
  if (exponent >= 0) {
    if (size > INT64_MAX || exponent > static_cast<int>(kMaxDigits)) return kPowersOfTen.back();
    size *= kPowersOfTen[exponent];
  } else if (size <= INT64_MAX / 2 && -exponent <= static_cast<int>(kMaxDigits)) {
    // The same as below, without the slow wide division.
    const auto divisor = static_cast<int64_t>(kPowersOfTen[-exponent]);
    size = (static_cast<int64_t>(size) + divisor / 2) / divisor;
  } else {
    size = (size + (kPowersOfTen[-exponent] >> 1)) / kPowersOfTen[-exponent];
  }
  return digits < 0 ? -size : size;
}

}  // namespace segue::input
