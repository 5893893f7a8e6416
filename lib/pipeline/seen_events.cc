#include "pipeline/seen_events.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "store/bytes.h"

namespace segue {
namespace {

constexpr int kMonthBits = 12;
constexpr int kHashShift = kMonthBits + 2;
// Up to this many slots are a plain list, which is read without a branch to mispredict and grows by copying. More are
// a hash table.
constexpr uint32_t kMostListed = 32;
constexpr uint32_t kKeysInCacheLine = 8;

uint64_t MonthOf(Timestamp time) { return std::max<Duration>(time - kEarliestTime, 0) / (30 * kDay); }

}  // namespace

SeenEvents::Key SeenEvents::MakeKey(uint64_t hash, Origin origin, Timestamp time) {
  return (hash | uint64_t{1} << 63) >> kHashShift << kHashShift | uint64_t{origin} << kMonthBits | MonthOf(time);
}

SeenEvents::Key SeenEvents::ContentKey(uint64_t content, uint32_t occurrence, Origin origin, Timestamp time) {
  return MakeKey(content + (occurrence - 1) * 0x9E3779B97F4A7C15, origin, time);
}

SeenEvents::Key* SeenEvents::SlotOf(Key key) const {
  if (mask_ < kMostListed) {
    size_t found = size_;
    for (size_t at = 0; at < size_; ++at) found = (slots_[at] ^ key) >> kMonthBits == 0 ? at : found;
    return &slots_[found];
  }
  size_t at = key >> kHashShift & mask_;
  while (slots_[at] != 0 && (slots_[at] ^ key) >> kMonthBits != 0) at = (at + 1) & mask_;
  return &slots_[at];
}

// A search ends at an empty slot, so one is always left.
inline void SeenEvents::MakeRoom(size_t more) {
  const auto holds = [&](size_t mask) {
    return mask < kMostListed ? size_ + more <= mask : 8 * (size_ + more) <= 7 * mask;
  };
  if (holds(mask_)) return;
  size_t capacity = kKeysInCacheLine;
  while (!holds(capacity - 1)) capacity *= 2;
  Rebuild(capacity, 0);
}

inline void SeenEvents::Put(Key key, Key* slot) {
  *slot = key;
  ++size_;
  origins_ |= 1 << (key >> kMonthBits & 3);
}

bool SeenEvents::Insert(Key key) {
  MakeRoom(1);
  Key* slot = SlotOf(key);
  if (*slot != 0) return false;
  Put(key, slot);
  return true;
}

void SeenEvents::InsertNew(std::string_view keys) {
  MakeRoom(keys.size() / sizeof(Key));
  for (ByteReader bytes(keys); !bytes.done();) {
    const auto key = bytes.Fixed<Key>();
    Put(key, mask_ < kMostListed ? &slots_[size_] : SlotOf(key));
  }
}

void SeenEvents::CopyKeys(std::vector<Key>& keys) const {
  keys.clear();
  std::ranges::remove_copy(slots(), std::back_inserter(keys), Key{0});
}

void SeenEvents::Rebuild(uint32_t capacity, uint64_t first_month) {
  const std::span<const Key> old = slots();
  const auto keep_alive = std::exchange(slots_, std::make_unique<Key[]>(capacity));
  mask_ = capacity - 1;
  size_ = 0;
  for (const Key key : old) {
    if (key == 0 || key % (1 << kMonthBits) < first_month) continue;
    *(capacity <= kMostListed ? &slots_[size_] : SlotOf(key)) = key;
    ++size_;
  }
}

void SeenEvents::DropBefore(Timestamp horizon) {
  if (slots_) Rebuild(mask_ + 1, MonthOf(horizon));
}

// An origin's numbers have no gaps, so the first free one is found by doubling and halving.
uint32_t SeenEvents::NextOccurrence(uint64_t content, Origin origin) const {
  uint32_t taken = 0;
  uint32_t free = 1;
  while (Contains(ContentKey(content, free, origin, 0))) taken = std::exchange(free, 2 * free);
  while (free - taken > 1) {
    const uint32_t middle = taken + (free - taken) / 2;
    (Contains(ContentKey(content, middle, origin, 0)) ? taken : free) = middle;
  }
  return free;
}

SeenEvents::Admission SeenEvents::Admit(const Event& event) {
  Admission admission;
  const auto add = [&](Key key) {
    const bool added = Insert(key);
    if (added) admission.added.push_back(key);
    return added;
  };
  if (event.id != 0 && !add(MakeKey(event.id, kId, event.time))) return admission;
  const uint64_t content = ContentHash(event);
  const Origin origin = OriginOf(event);
  uint32_t occurrence = origin == kFile ? event.occurrence : 1;
  if (!add(ContentKey(content, occurrence, origin, event.time))) {
    if (origin == kFile) return admission;
    occurrence = NextOccurrence(content, origin);
    add(ContentKey(content, occurrence, origin, event.time));
  }
  for (const Origin other : {kIdentified, kStream, kFile}) {
    if (other != origin && (origins_ >> other & 1) && Contains(ContentKey(content, occurrence, other, 0)))
      return admission;
  }
  admission.is_new = true;
  return admission;
}

bool SeenEvents::HasContent(const Event& event) const {
  const auto has = [&](Origin origin) { return Contains(ContentKey(ContentHash(event), 1, origin, 0)); };
  return has(kIdentified) || has(kStream) || has(kFile);
}

void SeenEvents::Prefetch(const Event& event) const {
  if (!slots_) return;
  if (mask_ < kMostListed) {
    for (size_t at = 0; at < size_; at += kKeysInCacheLine) __builtin_prefetch(&slots_[at]);
    return __builtin_prefetch(&slots_[size_]);
  }
  if (event.id != 0) __builtin_prefetch(&slots_[event.id >> kHashShift & mask_]);
  __builtin_prefetch(&slots_[ContentHash(event) >> kHashShift & mask_]);
}

}  // namespace segue
