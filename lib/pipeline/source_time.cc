#include "pipeline/source_time.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

namespace segue {
namespace {

constexpr Duration kYear = 366 * kDay;
// Fewer timestamps than this say nothing about a stream's habits.
constexpr int64_t kEnoughForHabit = 100;

}  // namespace

SourceTime::SourceTime(const std::string& note) {
  std::istringstream fields(note);
  std::string version;
  // An operator who resets the group's offsets clears the note.
  if (!(fields >> version) || version != "v1") return;
  fields >> confirmed_ >> latest_ >> longest_gap_ >> timestamps_ >> since_pause_;
  for (Timestamp& time : recent_) fields >> time;
  for (Timestamp& time : highest_) fields >> time;
}

std::string SourceTime::Save() const {
  return fmt::format("v1 {} {} {} {} {} {} {}", confirmed_, latest_, longest_gap_, timestamps_, since_pause_,
                     fmt::join(recent_, " "), fmt::join(highest_, " "));
}

void SourceTime::ObserveNew(Timestamp time, Timestamp wall) {
  if (time == recent_[0]) return std::swap(recent_[0], recent_[1]);
  if (const Timestamp agreed = std::min({time, recent_[0], recent_[1]}); agreed > confirmed_) {
    // A longer gap is the step from old history to a live feed, not a habit.
    if (agreed - confirmed_ <= 60 * kDay) longest_gap_ = std::max(longest_gap_, agreed - confirmed_);
    confirmed_ = agreed;
    latest_ = std::max(latest_, agreed);
  }
  const bool live = IsLive(time, wall) && (since_pause_ == 0 || IsLive(recent_[1], wall));
  if (live || time <= latest_ + kDay) latest_ = std::max(latest_, std::min(time, wall + 10 * kMinute));
  if (time > highest_[0] && std::ranges::find(highest_, time) == highest_.end()) {
    highest_[0] = time;
    for (size_t i = 1; i < highest_.size() && highest_[i] < highest_[i - 1]; ++i)
      std::swap(highest_[i], highest_[i - 1]);
  }
  recent_ = {recent_[1], time};
  ++timestamps_;
  ++since_pause_;
}

Timestamp SourceTime::Tail(Duration window, Timestamp wall) const {
  Timestamp tail = latest_;
  for (const Timestamp time : highest_) {
    const bool came_alone = since_pause_ <= 2 && (time == recent_[1] || (since_pause_ == 2 && time == recent_[0]));
    const Duration plausible = timestamps_ < kEnoughForHabit ? 2 * kYear
                               : came_alone                  ? kYear
                                                             : std::max({window, 7 * kDay, 4 * longest_gap_});
    if (tail == kNever || time - tail <= plausible || (came_alone && time > wall - 2 * kDay))
      tail = std::max(tail, time);
  }
  return tail;
}

}  // namespace segue
