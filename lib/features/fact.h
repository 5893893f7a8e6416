#pragma once

#include <absl/container/inlined_vector.h>

#include <compare>
#include <cstdint>

#include "base/calendar.h"
#include "base/event.h"

namespace segue {

// What a ledger keeps of an event, in 24 bytes. Facts are stored as they lie in memory, and sort by time first.
class Fact {
 public:
  // The kind of a running total that stands for facts past the retention age.
  static constexpr auto kTotal = static_cast<EventKind>(15);

  // An appointment fact's value.
  struct Slot {
    int32_t day = 0;
    int32_t lead_minutes = -1;  // from the event to the slot; negative when unknown
    uint16_t duration_minutes = 0;
  };

  Fact() = default;
  // Keeps 48 bits of `order`. A revisable fact may be taken back, so it is never merged with another.
  Fact(Timestamp time, EventKind kind, uint64_t order, uint32_t category, int64_t value, bool revisable = false)
      : head_(static_cast<uint64_t>(time - kEarliestTime) << 21 | static_cast<uint64_t>(kind) << 17 |
              (revisable ? kRevisable : 0) | (order >> 32 & 0xFFFF)),
        order_low_(static_cast<uint32_t>(order)),
        category_(category),
        value_(value) {}

  Timestamp time() const { return static_cast<Timestamp>(head_ >> 21) + kEarliestTime; }
  EventKind kind() const { return static_cast<EventKind>(head_ >> 17 & 15); }
  bool revisable() const { return (head_ & kRevisable) != 0; }
  // Never zero for a purchase. Zero for an appointment that has no id.
  uint64_t order() const { return (head_ & 0xFFFF) << 32 | order_low_; }
  uint32_t category() const { return category_; }
  // Money for a purchase or a refund.
  int64_t value() const { return value_; }
  Slot slot() const {
    return {static_cast<int32_t>(value_ >> 40), static_cast<int32_t>(value_ >> 16 & 0xFFFFFF) - 1,
            static_cast<uint16_t>(value_)};
  }

  bool is_money() const { return kind() <= EventKind::kRefund; }
  bool is_appointment() const { return !is_money() && kind() != kTotal; }
  // Whether the two are lines of one order, of one kind, at one instant.
  bool SharesOrderWith(const Fact& other) const {
    return (head_ | kRevisable) == (other.head_ | kRevisable) && order_low_ == other.order_low_;
  }
  void AddToValue(int64_t amount) { value_ += amount; }

  auto operator<=>(const Fact&) const = default;

 private:
  static constexpr uint64_t kRevisable = uint64_t{1} << 16;

  uint64_t head_ = 0;  // time (43 bits), kind (4), revisable (1), the order's high bits (16)
  uint32_t order_low_ = 0;
  uint32_t category_ = 0;
  int64_t value_ = 0;
};
static_assert(sizeof(Fact) == 24);

using EventFacts = absl::InlinedVector<Fact, 2>;

// Of a purchase or a refund.
inline Fact MoneyFactOf(const Event& event, const Calendar& calendar) {
  // Named orders are odd, so the order that stands for a day cannot clash with one.
  const uint64_t order = event.order ? event.order : static_cast<uint64_t>(calendar.DayOf(event.time) + (1 << 20)) * 2;
  return {event.time, event.kind, order, event.category, event.amount, event.revision > 0};
}

// Whether that is the event's only fact.
inline bool IsOnlyMoney(const Event& event) {
  return event.kind == EventKind::kRefund ||
         (event.kind == EventKind::kPurchase && event.duration_minutes == 0 && event.scheduled_at == kNever);
}

// None for an erasure or a retraction; two for a purchase that also tells of an attended appointment.
EventFacts FactsOf(const Event& event, const Calendar& calendar);

}  // namespace segue
