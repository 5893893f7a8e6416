#include "store/event_pack.h"

namespace segue {
namespace {

enum Flag : uint8_t { kCustomer = 1, kTime = 2, kOrder = 4, kId = 8, kCategory = 16, kOccurrence = 32, kRest = 64 };

bool InRange(Timestamp time) { return time >= kEarliestTime && time < kLatestTime; }

inline void ReadRest(ByteReader& bytes, Event& event) {
  event.kind = bytes.Fixed<EventKind>();
  if (const uint64_t slot = bytes.Varint()) event.scheduled_at = static_cast<Timestamp>(slot - 1 + kEarliestTime);
  event.duration_minutes = bytes.Varint();
  event.revision = static_cast<int64_t>(bytes.Varint());
  if (event.kind > EventKind::kRetract || (event.scheduled_at != kNever && !InRange(event.scheduled_at))) bytes.Fail();
}

}  // namespace

void EventPacker::Add(const Event& event) {
  ByteWriter bytes = bytes_.Open(kMaxCustomerIdBytes + 96);
  const bool plain = event.kind == EventKind::kPurchase && event.scheduled_at == kNever &&
                     event.duration_minutes == 0 && event.revision == 0;
  const uint8_t flags =
      (SameShort(event.customer_id, {bytes_.view().data() + customer_at_, customer_size_}) ? 0 : kCustomer) |
      (event.time != time_ ? kTime : 0) | (event.order != order_ ? kOrder : 0) | (event.id ? kId : 0) |
      (event.category ? kCategory : 0) | (event.occurrence ? kOccurrence : 0) | (plain ? 0 : kRest);
  bytes.Fixed(flags);
  if (flags & kCustomer) {
    customer_at_ = bytes_.size() + 2;
    customer_size_ = event.customer_id.size();
    bytes.ShortText(event.customer_id);
  }
  if (flags & kTime) bytes.Signed(event.time - std::exchange(time_, event.time));
  if (flags & kOrder) bytes.Fixed(order_ = event.order);
  if (flags & kId) bytes.Fixed(event.id);
  if (flags & kCategory) bytes.Fixed(event.category);
  if (flags & kOccurrence) bytes.Varint(event.occurrence);
  bytes.Varint(event.amount);
  if (!plain) {
    bytes.Fixed(event.kind);
    bytes.Varint(event.scheduled_at == kNever ? 0 : event.scheduled_at - kEarliestTime + 1);
    bytes.Varint(event.duration_minutes);
    bytes.Varint(event.revision);
  }
  bytes_.Keep(bytes);
}

std::string EventPacker::Take() {
  std::string packed(bytes_.view());
  bytes_.Clear();
  customer_at_ = customer_size_ = time_ = order_ = 0;
  return packed;
}

absl::Status UnpackEvents(std::string_view packed, std::vector<Event>& events) {
  events.clear();
  ByteReader bytes(packed);
  std::string_view customer_id;
  Timestamp time = 0;
  uint64_t order = 0;
  while (!bytes.done()) {
    const auto flags = bytes.Fixed<uint8_t>();
    if (flags & kCustomer) customer_id = bytes.ShortText();
    if (flags & kTime) time = static_cast<Timestamp>(static_cast<uint64_t>(time) + bytes.Signed());
    if (flags & kOrder) order = bytes.Fixed<uint64_t>();
    const auto id = flags & kId ? bytes.Fixed<uint64_t>() : 0;
    const auto category = flags & kCategory ? bytes.Fixed<uint32_t>() : 0;
    const auto occurrence = flags & kOccurrence ? static_cast<uint32_t>(bytes.Varint()) : 0;
    const auto amount = static_cast<Money>(bytes.Varint());
    if (customer_id.empty() || !InRange(time) || amount < 0 || amount > kMaxMoney) bytes.Fail();
    Event& event = events.emplace_back();
    event = {.customer_id = customer_id,
             .time = time,
             .amount = amount,
             .order = order,
             .id = id,
             .category = category,
             .occurrence = occurrence};
    if (flags & kRest) ReadRest(bytes, event);
  }
  if (bytes.ok()) return absl::OkStatus();
  events.clear();
  return absl::InvalidArgumentError("bad_pack: the packed events are damaged");
}

}  // namespace segue
