#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <cstdint>
#include <string>

#include "base/time.h"

namespace segue {

// Days and windows in one time zone. Windows are aligned to the Unix epoch on that zone's wall clock, and window
// number n covers [WindowStart(n), WindowStart(n + 1)). Immutable and cheap to copy.
class Calendar {
 public:
  explicit Calendar(Duration window = 30 * kDay) : window_(window) {}
  // `zone` is an IANA name, such as UTC or Europe/Paris.
  static absl::StatusOr<Calendar> InZone(Duration window, const std::string& zone);

  Duration window() const { return window_; }
  const absl::TimeZone& zone() const { return zone_; }

  int64_t DayOf(Timestamp time) const { return FloorTo(Local(time), kDay) / kDay; }
  int64_t WindowOf(Timestamp time) const;
  Timestamp WindowStart(int64_t window) const;
  Timestamp WindowEnd(int64_t window) const { return WindowStart(window + 1); }

 private:
  Timestamp Local(Timestamp time) const { return utc_ ? time : time + OffsetAt(time); }
  Duration OffsetAt(Timestamp time) const;

  Duration window_;
  absl::TimeZone zone_;
  bool utc_ = true;
};

}  // namespace segue
