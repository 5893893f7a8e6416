#include "base/calendar.h"

#include <absl/time/civil_time.h>

namespace segue {

absl::StatusOr<Calendar> Calendar::InZone(Duration window, const std::string& zone) {
  Calendar calendar(window);
  if (!absl::LoadTimeZone(zone, &calendar.zone_)) {
    return absl::InvalidArgumentError("\"" + zone + "\" is not a time zone such as UTC or Europe/Paris");
  }
  calendar.utc_ = calendar.zone_ == absl::UTCTimeZone();
  return calendar;
}

int64_t Calendar::WindowOf(Timestamp time) const {
  int64_t window = FloorTo(Local(time), window_) / window_;
  // The hour that repeats when clocks go back belongs to the window that has already begun.
  while (!utc_ && time >= WindowEnd(window)) ++window;
  return window;
}

Timestamp Calendar::WindowStart(int64_t window) const {
  const Timestamp local = window * window_;
  if (utc_) return local;
  const Timestamp whole = FloorTo(local, kSecond);
  return absl::ToUnixMillis(absl::FromCivil(absl::CivilSecond(1970) + whole / kSecond, zone_)) + (local - whole);
}

Duration Calendar::OffsetAt(Timestamp time) const { return zone_.At(absl::FromUnixMillis(time)).offset * kSecond; }

}  // namespace segue
