#include "input/value_reader.h"

#include <absl/strings/ascii.h>
#include <absl/time/civil_time.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "input/currency.h"

namespace segue::input {
namespace {

std::string Shown(const Cell& cell) {
  return cell.type >= Cell::kDouble ? fmt::to_string(cell.number) : Quoted(cell.text);
}

[[gnu::cold]] absl::Status Bad(std::string_view code, Field field, const Cell& cell, std::string_view problem) {
  return absl::InvalidArgumentError(fmt::format("{}: {} {} {}", code, kFieldNames[field], Shown(cell), problem));
}

[[gnu::cold]] absl::Status BadTime(Field field, const Cell& cell, const ParsedTime& parsed) {
  if (parsed.ambiguous) {
    return absl::FailedPreconditionError(
        fmt::format("ambiguous_date: {} can be read in more than one order; set input.date_order (--date-order) to "
                    "dmy, mdy or ymd",
                    Shown(cell)));
  }
  const bool serial = cell.text.substr(0, cell.text.find_first_of(".,")).size() == 5 && IsDigit(cell.text[2]);
  return Bad("bad_time", field, cell,
             serial ? "looks like a spreadsheet's serial number; format the column as dates"
                    : "is not a time such as 2019-04-30 or 2019-04-30T15:50:00Z");
}

bool LooksLikeBase64(std::string_view text) {
  return text.size() % 4 == 0 && std::ranges::all_of(text, [](char letter) {
           return absl::ascii_isalnum(letter) || letter == '+' || letter == '/' || letter == '=';
         });
}

}  // namespace

ValueReader::ValueReader(const InputOptions& options, const Calendar& calendar, FileStyle* style)
    : style_(style),
      zone_(calendar.zone()),
      utc_(zone_ == absl::UTCTimeZone()),
      date_order_(options.date_order),
      decimal_mark_(options.decimal_mark),
      currency_(absl::AsciiStrToUpper(options.currency)) {
  for (const auto& [name, rate] : options.rates) rates_[name] = ToDecimal(rate).value_or(Decimal{});
}

bool ValueReader::ParseTimeText(std::string_view text, ParsedTime& parsed) const {
  if (ParseTime(text, date_order_, style_ ? style_->dates.assumed : DateOrder::kDayFirst, parsed)) {
    if (style_) style_->dates.Observe(parsed.shown, parsed.ambiguous, text);
    return style_ || !parsed.ambiguous;
  }
  // Only a date that was read in no order at all leaves the order in doubt.
  parsed.ambiguous &= parsed.millis == 0;
  ParsedNumber days;
  if (!from_database_ || text.size() != 5 || !ParseNumber(text, DecimalMark::kPoint, days)) return false;
  parsed = {.millis = days.value.digits * kDay};
  return std::ranges::all_of(text, IsDigit);
}

absl::Status ValueReader::ReadTime(Field field, const Cell& cell, std::string_view time_of_day, Timestamp& time) {
  ParsedTime parsed;
  if (cell.type == Cell::kMillis) {
    parsed = {.millis = static_cast<Timestamp>(std::clamp(cell.number, -1e15, 1e15)), .absolute = true};
  } else if (!ParseTimeText(cell.text, parsed)) {
    return BadTime(field, cell, parsed);
  }
  // A column taken for the time of day may hold the whole time.
  if (!time_of_day.empty() && !AddTimeOfDay(time_of_day, parsed) && !ParseTimeText(time_of_day, parsed)) {
    return Bad("bad_time", field, {time_of_day}, "is not a time of day such as 15:50 or 3:50 PM");
  }
  time = parsed.absolute || utc_ ? parsed.millis : FromWallClock(parsed.millis);
  if (time >= kEarliestTime && time < kLatestTime) return absl::OkStatus();
  return Bad("bad_time", field, cell, "is outside the years 1900 to 2169");
}

Timestamp ValueReader::FromWallClock(Timestamp local) {
  if (const Timestamp minute = FloorTo(local, kMinute); minute != offset_minute_) {
    offset_minute_ = minute;
    offset_ = minute - absl::ToUnixMillis(absl::FromCivil(absl::CivilSecond(1970) + minute / kSecond, zone_));
  }
  return local - offset_;
}

absl::Status ValueReader::ReadNumber(Field field, const Cell& cell, ParsedNumber& number) {
  const std::string_view code = field <= kUnitPrice ? "bad_amount" : "bad_number";
  if (cell.type == Cell::kDouble) {
    const std::optional<Decimal> value = ToDecimal(cell.number);
    number = {.value = value.value_or(Decimal{})};
    return value ? absl::OkStatus() : Bad(code, field, cell, "is not a number");
  }
  const bool by_machine = cell.type == Cell::kLiteral || from_database_;
  const bool settled = by_machine || decimal_mark_ != DecimalMark::kAuto;
  DecimalMark mark = DecimalMark::kPoint;
  if (!by_machine && (settled || style_)) mark = settled ? decimal_mark_ : style_->numbers.assumed;
  if (!ParseNumber(cell.text, mark, number) || (by_machine && !number.currency.empty())) {
    const bool base64 = LooksLikeBase64(cell.text) && (from_database_ || cell.text.ends_with('='));
    return Bad(code, field, cell,
               base64 ? "looks like a base64 decimal; set decimal.handling.mode=string on the Debezium connector"
                      : "is not a number");
  }
  if (settled) return absl::OkStatus();
  if (style_) {
    style_->numbers.Observe(number.shown, number.ambiguous, cell.text);
  } else if (number.ambiguous && cell.text.find(',') != std::string_view::npos) {
    return Bad("ambiguous_number", field, cell, "can be read in two ways; set input.decimal_mark to point or comma");
  }
  return absl::OkStatus();
}

absl::Status ValueReader::ReadMinutes(Cell cell, uint16_t& minutes) {
  std::optional<int64_t> count;
  if (ParsedTime clock; cell.text.find(':') != std::string_view::npos) {
    if (AddTimeOfDay(cell.text, clock) && !clock.absolute) count = clock.millis / kMinute;
  } else {
    for (const char* unit : {"minutes", "mins", "min", "m"}) ConsumeSuffix(cell.text, unit);
    ParsedNumber number;
    RETURN_IF_ERROR(ReadNumber(kDurationMinutes, cell, number));
    count = RoundedProduct(number.value, kOne, 0, UINT16_MAX);
  }
  if (count.value_or(-1) < 0) return Bad("bad_number", kDurationMinutes, cell, "is not from 0 to 65535 minutes");
  minutes = static_cast<uint16_t>(*count);
  return absl::OkStatus();
}

absl::Status ValueReader::Convert(std::string_view currency, Money& amount) {
  if (currency == currency_) return absl::OkStatus();
  const std::string code = absl::AsciiStrToUpper(std::string(CurrencyCode(currency, currency_)));
  if (code.size() != 3 || !std::ranges::all_of(code, absl::ascii_isupper)) {
    return Bad("bad_currency", kCurrency, {currency}, "is not a code such as EUR");
  }
  if (const auto rate = rates_.find(code); code != currency_ && rate != rates_.end()) {
    const std::optional<Money> converted = RoundedProduct({amount, 0}, rate->second, 0, kMaxMoney);
    if (!converted) return Bad("bad_amount", kCurrency, {currency}, "makes the amount too large");
    amount = *converted;
    return absl::OkStatus();
  }
  if (currency_.empty()) currency_ = code;
  if (code == currency_) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("no_rate: {0} cannot be added to {1}; set input.currency={1} and input.rates.{0}=RATE, the worth of "
                  "one {0} in {1}",
                  code, currency_));
}

}  // namespace segue::input
