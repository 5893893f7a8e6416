#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace segue {

// Tells first sightings of keys of up to 49 bits. A thread may use one at a time, as they share its table. Each stamps
// its own entries, which saves clearing the table, and lets it be so sparse that a search seldom takes a second step.
class Sightings {
 public:
  explicit Sightings(size_t most) {
    thread_local std::vector<uint64_t> table;
    thread_local uint64_t stamp = 0;
    const size_t size = std::bit_ceil(std::max<size_t>(1024, 4 * most));
    stamp += kStampUnit;
    if (stamp == 0 || table.size() < size) {
      table.assign(size, 0);
      stamp = kStampUnit;
    }
    slots_ = table.data();
    mask_ = size - 1;
    stamp_ = stamp;
  }

  bool IsFirst(uint64_t key) const {
    const uint64_t entry = stamp_ | key;
    size_t at = (key * 0x9E3779B97F4A7C15 >> 32) & mask_;
    // One test for "of this stamp, but another key", since a branch on either half would be mispredicted.
    while ((slots_[at] ^ entry) - 1 < kStampUnit - 1) at = (at + 1) & mask_;
    const bool first = slots_[at] != entry;
    slots_[at] = entry;
    return first;
  }

 private:
  static constexpr uint64_t kStampUnit = uint64_t{1} << 49;

  uint64_t* slots_;
  size_t mask_;
  uint64_t stamp_;
};

}  // namespace segue
