#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace segue {

using Timestamp = int64_t;  // milliseconds since the Unix epoch
using Duration = int64_t;   // milliseconds

inline constexpr Duration kSecond = 1000;
inline constexpr Duration kMinute = 60 * kSecond;
inline constexpr Duration kHour = 60 * kMinute;
inline constexpr Duration kDay = 24 * kHour;

// Earlier than any event; far enough from the type's limit to subtract from.
inline constexpr Timestamp kNever = std::numeric_limits<Timestamp>::min() / 4;
// Events lie in [kEarliestTime, kLatestTime): the years 1900 to 2169.
inline constexpr Timestamp kEarliestTime = -2208988800000;
inline constexpr Timestamp kLatestTime = 6311433600000;

constexpr double Days(Duration duration) { return static_cast<double>(duration) / kDay; }

// The greatest multiple of `step` that is at most `time`.
constexpr Timestamp FloorTo(Timestamp time, Duration step) { return time - ((time % step) + step) % step; }

Timestamp WallTime();

// RFC 3339 in UTC, with a fraction only when there is one. kNever is the empty string.
std::string FormatTime(Timestamp time);

// Reads a number with a unit (ms, s, m, h, d or w), such as "30d" or "1.5h". Zero needs no unit.
absl::StatusOr<Duration> ParseDuration(std::string_view text);
std::string FormatDuration(Duration duration);

}  // namespace segue
