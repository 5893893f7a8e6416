#pragma once

#include <array>
#include <string>

#include "base/time.h"

namespace segue {

// How far one input partition has come in event time, such that a few wild timestamps do not move it. An event that is
// not trusted still reaches its ledger, where it stays unseen until the clock passes it.
class SourceTime {
 public:
  // How far an event's time may be from the wall clock and still be the present. No later time is trusted.
  static constexpr Duration kPresent = 10 * kMinute;

  // `note` is what Save returned, or empty.
  SourceTime(Duration window, const std::string& note);
  std::string Save() const;

  void Observe(Timestamp time, Timestamp wall) {
    if (time != recent_[1]) ObserveNew(time, wall);
  }
  // The producer paused or finished: its tail is trusted, and what comes next is no stray among neighbours.
  void Pause(Timestamp wall) {
    latest_ = Tail(wall);
    since_pause_ = 0;
  }

  // Three different timestamps in a row have reached it, or many after an unheard-of gap. Safe for closing windows.
  Timestamp confirmed() const { return confirmed_; }
  // Within a day of what was trusted before, or live. Safe for answering as of.
  Timestamp latest() const { return latest_; }
  // Where the partition stands if nothing more comes: also its highest timestamps, unless such a gap precedes them.
  Timestamp Tail(Timestamp wall) const;
  Timestamp peak() const { return highest_.back(); }
  Duration longest_gap() const { return longest_gap_; }

  static bool IsLive(Timestamp time, Timestamp wall) { return time > wall - kPresent && time < wall + kPresent; }

 private:
  void ObserveNew(Timestamp time, Timestamp wall);
  void Confirm(Timestamp agreed);
  Duration PlausibleGap() const;

  Duration window_;
  Timestamp confirmed_ = kNever;
  Timestamp latest_ = kNever;
  Duration longest_gap_ = 0;
  int64_t timestamps_ = 0;
  int64_t since_pause_ = 0;
  int64_t beyond_gap_ = 0;                              // how many timestamps in a row lie beyond an unheard-of gap
  std::array<Timestamp, 2> recent_ = {kNever, kNever};  // the last two that differ, oldest first
  std::array<Timestamp, 4> highest_ = {kNever, kNever, kNever, kNever};  // ascending
};

}  // namespace segue
