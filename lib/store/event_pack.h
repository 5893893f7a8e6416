#pragma once

#include <absl/status/status.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/event.h"
#include "store/bytes.h"

namespace segue {

// Packs many events into one record. Each is a byte of flags followed by the fields that differ from the event before
// (customer, time, order) or from their defaults.
class EventPacker {
 public:
  void Add(const Event& event);
  bool empty() const { return bytes_.size() == 0; }
  // True once the pack should be taken.
  bool full() const { return bytes_.size() >= kFullBytes; }
  std::string Take();

 private:
  // Unpacked, this many still fit a core's own cache.
  static constexpr size_t kFullBytes = 100'000;

  ByteBuffer bytes_;
  size_t customer_at_ = 0;
  size_t customer_size_ = 0;
  Timestamp time_ = 0;
  uint64_t order_ = 0;
};

// Replaces `events` by the pack's, which point into `packed`. Checks every field's range.
absl::Status UnpackEvents(std::string_view packed, std::vector<Event>& events);

}  // namespace segue
