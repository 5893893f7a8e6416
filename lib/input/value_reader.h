#pragma once

#include <absl/status/status.h>

#include <map>
#include <string>

#include "base/calendar.h"
#include "base/money.h"
#include "input/date.h"
#include "input/mapping.h"
#include "input/number.h"
#include "input/text.h"

namespace segue::input {

// How a file writes one sort of value, and the first values that bear on it.
template <typename Way>
struct Convention {
  Way assumed;
  std::map<Way, std::string> proofs;  // for each way, a value that can only be read in that way
  std::string doubtful;               // a value that was read as `assumed`

  void Observe(Way shown, bool ambiguous, std::string_view text) {
    if (ambiguous && doubtful.empty()) doubtful = text;
    if (shown != Way::kAuto && !proofs.contains(shown)) proofs[shown] = text;
  }
};

struct FileStyle {
  Convention<DateOrder> dates{DateOrder::kMonthFirst};
  Convention<DecimalMark> numbers{DecimalMark::kPoint};
};

// Reads times, numbers and money under the input settings. Errors follow EventBuilder's conventions.
class ValueReader {
 public:
  // Without a `style`, each value must be clear by itself or through a setting.
  ValueReader(const InputOptions& options, const Calendar& calendar, FileStyle* style);

  // `time_of_day` may be empty.
  absl::Status ReadTime(Field field, const Cell& cell, std::string_view time_of_day, Timestamp& time);
  absl::Status ReadNumber(Field field, const Cell& cell, ParsedNumber& number);
  absl::Status ReadMinutes(Cell cell, uint16_t& minutes);
  // Converts `amount` from `currency`. Without input.currency, the first one named is the only one accepted.
  absl::Status Convert(std::string_view currency, Money& amount);

  const std::string& currency() const { return currency_; }
  void set_currency(std::string currency) { currency_ = std::move(currency); }
  // Database rows hold dates as days since the epoch, and decimals as plain text or base64.
  void set_from_database(bool from_database) { from_database_ = from_database; }

 private:
  bool ParseTimeText(std::string_view text, ParsedTime& parsed) const;
  Timestamp FromWallClock(Timestamp local);

  FileStyle* style_;
  absl::TimeZone zone_;
  bool utc_;
  DateOrder date_order_;
  DecimalMark decimal_mark_;
  std::string currency_;
  std::map<std::string, Decimal, std::less<>> rates_;
  bool from_database_ = false;
  Timestamp offset_minute_ = kNever;  // the last minute of the wall clock that was looked up
  Duration offset_ = 0;
};

}  // namespace segue::input
