#include "base/time.h"

#include <absl/time/clock.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <utility>

namespace segue {
namespace {

constexpr std::pair<std::string_view, Duration> kUnits[] = {{"d", kDay},    {"h", kHour}, {"m", kMinute},
                                                            {"s", kSecond}, {"ms", 1},    {"w", 7 * kDay}};

}  // namespace

Timestamp WallTime() { return absl::ToUnixMillis(absl::Now()); }

std::string FormatTime(Timestamp time) {
  // Exports and announcements write one time on a great many rows.
  thread_local std::pair<Timestamp, std::string> last = {kNever, ""};
  if (time == kNever) return "";
  if (time != last.first)
    last = {time, absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::FromUnixMillis(time), absl::UTCTimeZone())};
  return last.second;
}

absl::StatusOr<Duration> ParseDuration(std::string_view text) {
  if (text == "0") return 0;
  double count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  for (const auto& [name, unit] : kUnits) {
    if (error == std::errc() && text.substr(end - text.data()) == name && count >= 0 && count * unit < 1e15) {
      return std::llround(count * unit);
    }
  }
  return absl::InvalidArgumentError(fmt::format("\"{}\" is not a duration such as 30d, 12h, 5m, 2s or 100ms", text));
}

std::string FormatDuration(Duration duration) {
  if (duration == 0) return "0";
  const auto* unit = kUnits;
  while (duration % unit->second != 0) ++unit;
  return fmt::format("{}{}", duration / unit->second, unit->first);
}

}  // namespace segue
