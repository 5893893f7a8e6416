#include "pipeline/source_time.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

namespace segue {
namespace {

constexpr Duration kYear = 366 * kDay;
// Fewer timestamps than this say nothing about a stream's habits.
constexpr int64_t kEnoughForHabit = 20;

}  // namespace

SourceTime::SourceTime(Duration window, const std::string& note) : window_(window) {
  std::istringstream fields(note);
  std::string version;
  // An operator who resets the group's offsets clears the note.
  if (!(fields >> version) || version != "v1") return;
  fields >> confirmed_ >> latest_ >> longest_gap_ >> timestamps_ >> since_pause_ >> beyond_gap_;
  for (Timestamp& time : recent_) fields >> time;
  for (Timestamp& time : highest_) fields >> time;
}

std::string SourceTime::Save() const {
  return fmt::format("v1 {} {} {} {} {} {} {} {}", confirmed_, latest_, longest_gap_, timestamps_, since_pause_,
                     beyond_gap_, fmt::join(recent_, " "), fmt::join(highest_, " "));
}

Duration SourceTime::PlausibleGap() const {
  return timestamps_ < kEnoughForHabit ? 2 * kYear : std::max({window_, 7 * kDay, 4 * longest_gap_});
}

void SourceTime::ObserveNew(Timestamp time, Timestamp wall) {
  if (time == recent_[0]) return std::swap(recent_[0], recent_[1]);
  Confirm(std::min({time, recent_[0], recent_[1], wall + kPresent}));
  const bool live = IsLive(time, wall) && (since_pause_ == 0 || IsLive(recent_[1], wall));
  if (live || (time <= latest_ + kDay && time <= wall + kPresent)) latest_ = std::max(latest_, time);
  if (time > highest_[3]) {
    highest_ = {highest_[1], highest_[2], highest_[3], time};
  } else if (time > highest_[0] && std::ranges::find(highest_, time) == highest_.end()) {
    highest_[0] = time;
    for (size_t i = 1; i < highest_.size() && highest_[i] < highest_[i - 1]; ++i)
      std::swap(highest_[i], highest_[i - 1]);
  }
  recent_ = {recent_[1], time};
  ++timestamps_;
  ++since_pause_;
}

// Sorting a file puts its mistyped years side by side, so after an unheard-of gap three in a row are not enough.
void SourceTime::Confirm(Timestamp agreed) {
  const bool leaps = latest_ != kNever && agreed - latest_ > PlausibleGap();
  beyond_gap_ = leaps ? beyond_gap_ + 1 : 0;
  if (agreed <= confirmed_ || (leaps && beyond_gap_ < std::min<int64_t>(100, timestamps_ / 20))) return;
  // The step from old history to a live feed is no habit.
  if (const Duration gap = agreed - confirmed_; gap <= std::min(kYear, PlausibleGap()))
    longest_gap_ = std::max(longest_gap_, gap);
  confirmed_ = agreed;
  latest_ = std::max(latest_, agreed);
}

Timestamp SourceTime::Tail(Timestamp wall) const {
  Timestamp tail = latest_;
  for (const Timestamp time : highest_) {
    // What a producer sends on its own, after a pause, it meant to send.
    const bool deliberate = since_pause_ > 0 && since_pause_ <= kEnoughForHabit && since_pause_ < timestamps_ &&
                            (time == recent_[1] || (since_pause_ > 1 && time == recent_[0])) &&
                            (since_pause_ == 1 || recent_[1] - recent_[0] <= kYear);
    const bool trusted = tail == kNever || time - tail <= PlausibleGap() ||
                         (deliberate && (time - tail <= kYear || time > wall - 2 * kDay));
    if (trusted) tail = std::max(tail, std::min(time, wall + kPresent));
  }
  return tail;
}

}  // namespace segue
