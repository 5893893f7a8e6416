#pragma once

#include <cstdint>
#include <string_view>

#include "base/hash.h"
#include "base/money.h"
#include "base/time.h"

namespace segue {

// The values are stored.
enum class EventKind : uint8_t {
  kPurchase = 0,
  kRefund = 1,
  kBooking = 2,
  kConfirmation = 3,
  kReschedule = 4,
  kCompleted = 5,  // the customer came to the appointment
  kCancellation = 6,
  kNoShow = 7,
  kErase = 8,    // forget the customer
  kRetract = 9,  // the source deleted the row `id`, at `revision`
};

inline constexpr std::string_view kEventKindNames[] = {"purchase",   "refund",    "booking",      "confirmation",
                                                       "reschedule", "completed", "cancellation", "no_show",
                                                       "erase",      "retract"};

inline constexpr size_t kMaxCustomerIdBytes = 255;

// A validated event. Identifiers other than the customer's are kept as HashName(text).
struct Event {
  std::string_view customer_id;  // 1 to kMaxCustomerIdBytes of UTF-8, owned by whoever made the event
  Timestamp time = 0;
  Money amount = 0;  // never negative: a negative purchase is a refund
  uint64_t order = 0;
  uint64_t id = 0;
  // Above zero for a row that its source may change: the highest revision of an `id` replaces the others.
  int64_t revision = 0;
  Timestamp scheduled_at = kNever;
  uint32_t category = 0;  // the low half of the hash
  // For a file's row without an id: 1 for the file's first row with this ContentHash, 2 for the second, and so on.
  // Zero for events from a stream.
  uint32_t occurrence = 0;
  uint16_t duration_minutes = 0;
  EventKind kind = EventKind::kPurchase;

  // A booking whose source does not say when it was made. Its time is its slot, and no sign of the present.
  bool has_only_a_slot() const { return kind == EventKind::kBooking && time == scheduled_at; }

  bool operator==(const Event&) const = default;
};

// Zero stands for a missing name.
inline uint64_t HashName(std::string_view name) { return name.empty() ? 0 : StableHash(name) | 1; }

// What makes two events of one customer look the same, whatever their ids.
constexpr uint64_t ContentHash(const Event& event) {
  const uint64_t kind_and_category = uint64_t{event.category} << 8 | static_cast<uint8_t>(event.kind);
  return MixHash(MixHash(MixHash(event.time, event.amount), event.order ^ event.scheduled_at), kind_and_category);
}

}  // namespace segue
