#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/event.h"

namespace segue {

// Recognises one customer's duplicate events.
//
// Events that share an id are one. Beyond that, the same sale may come with an id, from a stream without one, and from
// a file without one. Identical events from one of these origins are all real, so each origin numbers its own, and the
// n-th is a duplicate if another origin has had an n-th. The count is then the largest of the three, in any order.
class SeenEvents {
 public:
  using Key = uint64_t;  // a hash (50 bits), the origin (2) and, for retention only, the event's month (12)
  struct Admission {
    bool is_new = false;
    absl::InlinedVector<Key, 2> added;
  };

  Admission Admit(const Event& event);
  // Whether an event that looks like this one was admitted.
  bool HasContent(const Event& event) const;

  bool Insert(Key key);
  // `keys` are all new, and lie as they do in memory.
  void InsertNew(std::string_view keys);
  // Forgets events that are surely older than `horizon`.
  void DropBefore(Timestamp horizon);
  void CopyKeys(std::vector<Key>& keys) const;
  void Prefetch(const Event& event) const;

 private:
  enum Origin : uint8_t { kId, kIdentified, kStream, kFile };

  static Key MakeKey(uint64_t hash, Origin origin, Timestamp time);
  static Key ContentKey(uint64_t content, uint32_t occurrence, Origin origin, Timestamp time);
  static Origin OriginOf(const Event& event) { return event.id ? kIdentified : event.occurrence ? kFile : kStream; }
  // Zero marks an empty slot.
  std::span<const Key> slots() const { return {slots_.get(), slots_ ? mask_ + size_t{1} : 0}; }
  Key* SlotOf(Key key) const;
  void MakeRoom(size_t more);
  void Put(Key key, Key* slot);
  bool Contains(Key key) const { return slots_ && *SlotOf(key) != 0; }
  uint32_t NextOccurrence(uint64_t content, Origin origin) const;
  void Rebuild(uint32_t capacity, uint64_t first_month);

  std::unique_ptr<Key[]> slots_;
  uint32_t mask_ = 0;
  uint32_t size_ : 28 = 0;
  uint32_t origins_ : 4 = 0;
};

}  // namespace segue
