#include "input/currency.h"

#include <utility>

namespace segue::input {
namespace {

constexpr size_t kCodeSize = 3;

// A closed list, so that "12 pcs" and base64 are not taken for money.
constexpr std::string_view kCodes =
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK JPY KES KRW KWD MAD MXN "
    "MYR NGN NOK NZD PEN PHP PKR PLN QAR RON RSD RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR";

// A symbol comes before the shorter ones that it contains.
constexpr std::pair<std::string_view, std::string_view> kSymbols[] = {
    {"US$", "USD"}, {"CA$", "CAD"}, {"AU$", "AUD"}, {"NZ$", "NZD"},
    {"HK$", "HKD"}, {"NT$", "TWD"}, {"MX$", "MXN"}, {"A$", "AUD"},
    {"C$", "CAD"},  {"R$", "BRL"},  {"S$", "SGD"},  {"$", "USD ARS AUD BRL CAD CLP COP HKD MXN NZD SGD TWD"},
    {"€", "EUR"},   {"£", "GBP"},   {"₹", "INR"},   {"¥", "JPY CNY"},
    {"₩", "KRW"},   {"₽", "RUB"},   {"₺", "TRY"},   {"￥", "JPY CNY"},
    {"₪", "ILS"},   {"₫", "VND"},   {"₱", "PHP"},   {"kr", "SEK DKK ISK NOK"},
    {"฿", "THB"},   {"₦", "NGN"},   {"zł", "PLN"},  {"Kč", "CZK"}};

bool Lists(std::string_view codes, std::string_view code) {
  if (code.size() != kCodeSize || code[0] < 'A' || code[0] > 'Z') return false;
  const size_t position = codes.find(code);
  return position != std::string_view::npos && position % (kCodeSize + 1) == 0;
}

}  // namespace

std::string_view LeadingCurrency(std::string_view text) {
  for (const auto& [symbol, codes] : kSymbols) {
    if (text.starts_with(symbol)) return symbol;
  }
  return Lists(kCodes, text.substr(0, kCodeSize)) ? text.substr(0, kCodeSize) : "";
}

std::string_view TrailingCurrency(std::string_view text) {
  for (const auto& [symbol, codes] : kSymbols) {
    if (text.ends_with(symbol)) return symbol;
  }
  if (text.size() > kCodeSize) text.remove_prefix(text.size() - kCodeSize);
  return Lists(kCodes, text) ? text : "";
}

std::string_view CurrencyCode(std::string_view name, std::string_view home) {
  for (const auto& [symbol, codes] : kSymbols) {
    if (name == symbol) return Lists(codes, home) ? home : codes.substr(0, kCodeSize);
  }
  return name;
}

}  // namespace segue::input
