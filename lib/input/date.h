#pragma once

#include <string_view>

#include "base/time.h"
#include "input/options.h"

namespace segue::input {

struct ParsedTime {
  Timestamp millis = 0;                // since 1970 on the wall clock, or in UTC if `absolute`
  bool absolute = false;               // it named its zone, or counted from the epoch
  DateOrder shown = DateOrder::kAuto;  // day or month first, if the text proves it
  bool ambiguous = false;              // such as 01/05/19
};

// Reads ISO 8601, 20190430, 30 Apr 2019, 4/30/2019 3:50 PM and the like, and seconds, milliseconds, microseconds or
// nanoseconds since the epoch. A date that starts with neither a four-digit year nor a name follows `order`; with
// kAuto, it follows the only order that gives a date, or else `assumed`.
bool ParseTime(std::string_view text, DateOrder order, DateOrder assumed, ParsedTime& time);

// Adds a time of day, such as 15:50 or 3:50:00 PM, to a date.
bool AddTimeOfDay(std::string_view text, ParsedTime& time);

}  // namespace segue::input
