#include "store/event_pack.h"

namespace segue {
namespace {

enum Flag : uint8_t { kCustomer = 1, kTime = 2, kOrder = 4, kId = 8, kCategory = 16, kOccurrence = 32, kRest = 64 };

bool InRange(Timestamp time) { return time >= kEarliestTime && time < kLatestTime; }

}  // namespace

void EventPacker::Add(const Event& event) {
  bytes_.Reserve(kMaxCustomerIdBytes + 96);
  const bool plain = event.kind == EventKind::kPurchase && event.scheduled_at == kNever &&
                     event.duration_minutes == 0 && event.revision == 0;
  const uint8_t flags = (event.customer_id != bytes_.view().substr(customer_at_, customer_size_) ? kCustomer : 0) |
                        (event.time != time_ ? kTime : 0) | (event.order != order_ ? kOrder : 0) |
                        (event.id ? kId : 0) | (event.category ? kCategory : 0) | (event.occurrence ? kOccurrence : 0) |
                        (plain ? 0 : kRest);
  bytes_.Fixed(flags);
  if (flags & kCustomer) {
    customer_at_ = bytes_.size() + 1;
    customer_size_ = event.customer_id.size();
    bytes_.ShortText(event.customer_id);
  }
  if (flags & kTime) bytes_.Signed(event.time - std::exchange(time_, event.time));
  if (flags & kOrder) bytes_.Fixed(order_ = event.order);
  if (flags & kId) bytes_.Fixed(event.id);
  if (flags & kCategory) bytes_.Fixed(event.category);
  if (flags & kOccurrence) bytes_.Varint(event.occurrence);
  bytes_.Varint(event.amount);
  if (plain) return;
  bytes_.Fixed(event.kind);
  bytes_.Varint(event.scheduled_at == kNever ? 0 : event.scheduled_at - kEarliestTime + 1);
  bytes_.Varint(event.duration_minutes);
  bytes_.Varint(event.revision);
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
  Event shared;
  while (!bytes.done()) {
    const auto flags = bytes.Fixed<uint8_t>();
    if (flags & kCustomer) shared.customer_id = bytes.ShortText();
    if (flags & kTime) shared.time = static_cast<Timestamp>(static_cast<uint64_t>(shared.time) + bytes.Signed());
    if (flags & kOrder) shared.order = bytes.Fixed<uint64_t>();
    Event& event = events.emplace_back(shared);
    if (flags & kId) event.id = bytes.Fixed<uint64_t>();
    if (flags & kCategory) event.category = bytes.Fixed<uint32_t>();
    if (flags & kOccurrence) event.occurrence = bytes.Varint();
    event.amount = static_cast<Money>(bytes.Varint());
    if (flags & kRest) {
      event.kind = bytes.Fixed<EventKind>();
      if (const uint64_t slot = bytes.Varint()) event.scheduled_at = static_cast<Timestamp>(slot - 1 + kEarliestTime);
      event.duration_minutes = bytes.Varint();
      event.revision = static_cast<int64_t>(bytes.Varint());
    }
    if (event.customer_id.empty() || !InRange(event.time) || event.amount < 0 || event.amount > kMaxMoney ||
        event.kind > EventKind::kRetract || (event.scheduled_at != kNever && !InRange(event.scheduled_at))) {
      bytes.Fail();
    }
  }
  if (bytes.ok()) return absl::OkStatus();
  events.clear();
  return absl::InvalidArgumentError("bad_pack: the packed events are damaged");
}

}  // namespace segue
