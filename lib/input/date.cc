#include "input/date.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <span>

#include "base/short_text.h"
#include "input/text.h"

namespace segue::input {
namespace {

constexpr std::string_view kMonths[] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};
constexpr std::string_view kWeekdays[] = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

struct Digits {
  int64_t value = 0;
  int count = 0;
};

// Reads text from left to right.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  char next() const { return done() ? '\0' : rest_.front(); }
  bool Take(std::string_view prefix) { return ConsumePrefix(rest_, prefix); }

  Digits TakeDigits(int max_count) {
    Digits digits;
    for (; digits.count < max_count && IsDigit(next()); ++digits.count, rest_.remove_prefix(1)) {
      digits.value = digits.value * 10 + (next() - '0');
    }
    return digits;
  }

  // The digits after a decimal mark, as thousandths.
  int64_t TakeFraction() {
    Digits digits = TakeDigits(3);
    for (; digits.count < 3; ++digits.count) digits.value *= 10;
    while (IsDigit(next())) rest_.remove_prefix(1);
    return digits.value;
  }

  // The number, from 1, of the name that the next word spells or abbreviates; or 0.
  int TakeName(std::span<const std::string_view> names) {
    const size_t size = std::ranges::find_if_not(rest_, absl::ascii_isalpha) - rest_.begin();
    for (size_t i = 0; size >= 3 && i < names.size(); ++i) {
      if (!EqualsIgnoringCase(rest_.substr(0, size), names[i].substr(0, size))) continue;
      rest_.remove_prefix(size);
      return static_cast<int>(i) + 1;
    }
    return 0;
  }

  bool TakeWord(std::string_view word) {
    const bool found = (next() | 0x20) == word[0] && EqualsIgnoringCase(rest_.substr(0, word.size()), word);
    if (found) rest_.remove_prefix(word.size());
    return found;
  }

  void SkipSpaces() {
    while (Take(" ") || Take("\u00a0") || Take("\u202f")) {
    }
  }

  void SkipSeparators() {
    while (Take("/") || Take("-") || Take(".") || Take(",") || Take(" ")) {
    }
  }

 private:
  std::string_view rest_;
};

inline bool SetDate(int64_t year, int64_t month, int64_t day, ParsedTime& time) {
  if (month > 12 || day > 31) return false;
  const auto date = std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok()) return false;
  time.millis = std::chrono::sys_days(date).time_since_epoch().count() * kDay;
  return true;
}

bool SetDate(Digits year, int64_t month, int64_t day, ParsedTime& time) {
  if (year.count == 2) return SetDate(year.value + (year.value < 69 ? 2000 : 1900), month, day, time);
  return year.count == 4 && SetDate(year.value, month, day, time);
}

bool AddClock(int64_t hour, int64_t minute, int64_t second, ParsedTime& time) {
  time.millis += hour * kHour + minute * kMinute + second * kSecond;
  return (hour < 24 || (hour == 24 && minute + second == 0)) && minute < 60 && second <= 60;
}

bool TakeZone(Cursor& cursor, ParsedTime& time) {
  cursor.SkipSpaces();
  if (cursor.TakeWord("z") || cursor.TakeWord("utc") || cursor.TakeWord("gmt")) time.absolute = true;
  const int sign = cursor.Take("+") ? 1 : -static_cast<int>(cursor.Take("-"));
  if (sign == 0) return cursor.done();
  const Digits hours = cursor.TakeDigits(2);
  cursor.Take(":");
  const Digits minutes = cursor.TakeDigits(2);
  time.millis -= sign * (hours.value * kHour + minutes.value * kMinute);
  time.absolute = true;
  // Java adds the zone's name in brackets.
  return hours.count > 0 && hours.value <= 14 && minutes.value < 60 && (cursor.done() || cursor.next() == '[');
}

bool TakeTimeOfDay(Cursor& cursor, bool after_t, ParsedTime& time) {
  Digits hour = cursor.TakeDigits(2);
  Digits minute;
  Digits second;
  if (cursor.Take(":") || after_t) {
    minute = cursor.TakeDigits(2);
    if (minute.count != 2) return false;
    if (cursor.Take(":") || after_t) second = cursor.TakeDigits(2);
    if (second.count == 2 && (cursor.Take(".") || cursor.Take(","))) time.millis += cursor.TakeFraction();
  }
  cursor.SkipSpaces();
  const bool afternoon = cursor.TakeWord("pm") || cursor.TakeWord("p.m.");
  if (afternoon || cursor.TakeWord("am") || cursor.TakeWord("a.m.")) {
    if (hour.value > 12) return false;
    hour.value = hour.value % 12 + (afternoon ? 12 : 0);
  } else if (minute.count == 0) {
    return false;
  }
  return hour.count > 0 && AddClock(hour.value, minute.value, second.value, time) && TakeZone(cursor, time);
}

// Three numbers, of which the first is not a four-digit year.
bool SetNumericDate(const std::array<Digits, 3>& parts, char separator, DateOrder order, DateOrder assumed,
                    ParsedTime& time) {
  const int64_t first = parts[0].value;
  const int64_t second = parts[1].value;
  if (order == DateOrder::kAuto) {
    if (separator == '-' && parts[2].count == 2) {
      // 19-04-30 is as likely to start with the year, and no other date of the column would show it.
      time.ambiguous = true;
      return false;
    }
    if (first > 12 || second > 12) {
      order = time.shown = first > 12 ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
    } else if (separator == '.' && parts[2].count == 4) {
      order = time.shown = DateOrder::kDayFirst;
    } else {
      order = assumed;
      time.ambiguous = first != second;
    }
  }
  if (order == DateOrder::kYearFirst) return SetDate(parts[0], second, parts[2].value, time);
  return order == DateOrder::kDayFirst ? SetDate(parts[2], second, first, time)
                                       : SetDate(parts[2], first, second, time);
}

bool TakeDate(Cursor& cursor, DateOrder order, DateOrder assumed, ParsedTime& time) {
  if (!IsDigit(cursor.next()) && cursor.TakeName(kWeekdays)) cursor.SkipSeparators();
  std::array<Digits, 3> parts;
  size_t count = 0;
  int named_month = 0;
  char separator = 0;
  for (int position = 0; position < 3; ++position) {
    if (position == 1) separator = cursor.next();
    if (position > 0) cursor.SkipSeparators();
    if (IsDigit(cursor.next())) {
      const Digits part = parts[count++] = cursor.TakeDigits(8);
      if (position == 0 && part.count == 8) {
        return SetDate(part.value / 10000, part.value / 100 % 100, part.value % 100, time);
      }
      if (position < 2 && absl::ascii_islower(cursor.next())) {
        std::ranges::any_of(std::array{"st", "nd", "rd", "th"}, [&](const char* end) { return cursor.Take(end); });
      }
    } else {
      if (named_month != 0) return false;
      named_month = cursor.TakeName(kMonths);
      if (named_month == 0) return false;
    }
  }
  if (named_month != 0) {
    return parts[0].count == 4 ? SetDate(parts[0], named_month, parts[1].value, time)
                               : SetDate(parts[1], named_month, parts[0].value, time);
  }
  if (parts[0].count == 4) return SetDate(parts[0], parts[1].value, parts[2].value, time);
  return SetNumericDate(parts, separator, order, assumed, time);
}

// Digits alone: a count since the epoch, whose size tells its unit, or a date without separators.
bool ParseCount(Cursor cursor, ParsedTime& time) {
  const Digits count = cursor.TakeDigits(18);
  const bool in_nanoseconds = count.count == 18;
  const bool has_last_digit = cursor.TakeDigits(1).count == 1;
  const int64_t fraction = cursor.Take(".") || cursor.Take(",") ? cursor.TakeFraction() : 0;
  if (!cursor.done() || count.count < 8) return false;
  if (count.count == 8 || count.count == 14 || (count.count == 12 && count.value < 220'000'000'000)) {
    int64_t digits = count.value;
    for (int i = count.count; i < 14; ++i) digits *= 10;
    return SetDate(digits / 10'000'000'000, digits / 100'000'000 % 100, digits / 1'000'000 % 100, time) &&
           AddClock(digits / 10'000 % 100, digits / 100 % 100, digits % 100, time);
  }
  time.absolute = true;
  if (in_nanoseconds) {
    time.millis = count.value / (has_last_digit ? 100'000 : 1'000'000);
  } else if (count.count > 14) {
    time.millis = count.value / 1000;
  } else {
    time.millis = count.count > 11 ? count.value : count.value * kSecond + fraction;
  }
  return true;
}

// The common case: 2019-04-30T15:50:00, perhaps with a space for the T, or a Z at the end.
bool ParseRfc3339(std::string_view text, ParsedTime& time) {
  if (text.size() != 19 && (text.size() != 20 || text[19] != 'Z')) return false;
  bool valid = text[10] == 'T' || text[10] == ' ';
  // Eight bytes at a time. Each byte of the result holds the two-digit number that starts there.
  const auto pairs = [&](size_t at, const char* zeros) {
    const uint64_t digits = short_text::Load<uint64_t>(&text[at]) ^ short_text::Load<uint64_t>(zeros);
    // The sum takes anything above a 9, or other than the separator, past 0x7F.
    valid &= (((digits + 0x76767F76767F7676) | digits) & 0x8080808080808080) == 0;
    return std::bit_cast<std::array<uint8_t, 8>>(digits * 10 + (digits >> 8));
  };
  const auto date = pairs(2, "00-00-00"), clock = pairs(11, "00:00:00");
  valid &= IsDigit(text[0]) && IsDigit(text[1]);
  const int year = (text[0] - '0') * 1000 + (text[1] - '0') * 100 + date[0];
  time.absolute = text.size() == 20;
  return valid && SetDate(year, date[3], date[6], time) && AddClock(clock[0], clock[3], clock[6], time);
}

}  // namespace

bool ParseTime(std::string_view text, DateOrder order, DateOrder assumed, ParsedTime& time) {
  time = {};
  if (ParseRfc3339(text, time)) return true;
  time = {};
  Cursor cursor(text);
  if (ParseCount(cursor, time)) return true;
  if (!TakeDate(cursor, order, assumed, time)) return false;
  if (cursor.done()) return true;
  const bool after_t = cursor.TakeWord("t");
  cursor.Take(",");
  cursor.SkipSpaces();
  if (cursor.TakeWord("at")) cursor.SkipSpaces();
  return TakeTimeOfDay(cursor, after_t, time);
}

bool AddTimeOfDay(std::string_view text, ParsedTime& time) {
  Cursor cursor(text);
  time.absolute = false;
  time.millis = FloorTo(time.millis, kDay);
  return TakeTimeOfDay(cursor, false, time);
}

}  // namespace segue::input
