#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "features/customer_table.h"
#include "features/fact.h"
#include "store/bytes.h"

// The operations through which a shard's state reaches scorers, and the consumer after a restart. Each is a byte
// followed by its fields, and applies to the customer last selected in the same record.
namespace segue {

// The values are stored.
enum class Operation : uint8_t {
  kSelect = 0,     // id; creates the customer if need be
  kAdd = 1,        // fact
  kRemove = 2,     // fact
  kReset = 3,      // number: forgets the customer's state, and makes room for that many facts
  kErase = 4,      //
  kAnnounce = 5,   // number: a segment id
  kKey = 6,        // key: of an event that was seen
  kRow = 7,        // key, number: a revisable row and its revision
  kRowFact = 8,    // key, fact: of that row
  kTombstone = 9,  // key, number: a keyed hash and the time through which it was erased; needs no customer
};

struct JournalEntry {
  Operation operation = Operation::kSelect;
  uint64_t key = 0;
  int64_t number = 0;
  Fact fact;
};

class JournalWriter {
 public:
  // The id must stay valid until the next selection. It is written only if an entry follows.
  void Select(std::string_view customer_id) {
    customer_id_ = customer_id;
    selected_ = false;
  }
  void Write(const JournalEntry& entry);
  // Each string is the operations of one record, and can be read alone.
  std::vector<std::string> Take();
  bool empty() const { return records_.empty() && bytes_.size() == 0; }
  // For replays, which nobody restores.
  void Discard() { discarding_ = true; }

 private:
  void CloseRecord();

  std::vector<std::string> records_;
  ByteWriter bytes_;
  std::string_view customer_id_;
  bool selected_ = false;
  bool discarding_ = false;
};

namespace journal_fields {

constexpr bool HasKey(Operation operation) { return operation >= Operation::kKey; }
constexpr bool HasNumber(Operation operation) { return 0b1010101000 >> static_cast<int>(operation) & 1; }
constexpr bool HasFact(Operation operation) { return 0b0100000110 >> static_cast<int>(operation) & 1; }

}  // namespace journal_fields

inline void JournalWriter::Write(const JournalEntry& entry) {
  constexpr size_t kFullBytes = 450'000;  // leaves room in the record for a model
  if (discarding_) return;
  if (bytes_.size() >= kFullBytes) CloseRecord();
  bytes_.Reserve(kMaxCustomerIdBytes + 64);
  if (!selected_ && entry.operation != Operation::kTombstone) {
    bytes_.Fixed(Operation::kSelect);
    bytes_.ShortText(customer_id_);
    selected_ = true;
  }
  bytes_.Fixed(entry.operation);
  if (journal_fields::HasKey(entry.operation)) bytes_.Fixed(entry.key);
  if (journal_fields::HasNumber(entry.operation)) bytes_.Signed(entry.number);
  if (journal_fields::HasFact(entry.operation)) bytes_.Fixed(entry.fact);
}

// A record's operations, decoded and grouped by customer so that look-ups can be prefetched.
class JournalRecord {
 public:
  struct Group {
    CustomerKey customer;  // points into the operations
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  // With `ledgers_only`, leaves out what only the consumer needs.
  absl::Status Read(std::string_view operations, bool ledgers_only);

  std::span<const Group> groups() const { return groups_; }
  std::span<const JournalEntry> EntriesOf(const Group& group) const {
    return std::span(entries_).subspan(group.begin, group.end - group.begin);
  }
  std::span<const JournalEntry> tombstones() const { return tombstones_; }

 private:
  std::vector<Group> groups_;
  std::vector<JournalEntry> entries_;
  std::vector<JournalEntry> tombstones_;
};

}  // namespace segue
