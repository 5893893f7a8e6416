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
  kFacts = 10,     // run: of facts that follow all those in the ledger
  kKeys = 11,      // run: of keys that are all new
};

struct JournalEntry {
  Operation operation = Operation::kSelect;
  uint64_t key = 0;
  int64_t number = 0;
  Fact fact;
  std::string_view run;  // items as they lie in memory
};

class JournalWriter {
 public:
  // The id must stay valid until the next selection. It is written only if an entry follows.
  void Select(std::string_view customer_id) {
    customer_id_ = customer_id;
    selected_ = false;
  }
  void Write(const JournalEntry& entry);
  template <typename Item>
  void WriteRun(Operation operation, std::span<const Item> items) {
    constexpr size_t kMostItems = 1000;
    for (size_t first = 0; first < items.size(); first += kMostItems) {
      const size_t bytes = std::min(kMostItems, items.size() - first) * sizeof(Item);
      Write({.operation = operation, .run = {reinterpret_cast<const char*>(&items[first]), bytes}});
    }
  }
  // Each string is the operations of one record, and can be read alone.
  std::vector<std::string> Take();
  bool empty() const { return records_.empty() && bytes_.size() == 0; }
  // For replays, which nobody restores.
  void Discard() { discarding_ = true; }

 private:
  void CloseRecord();

  std::vector<std::string> records_;
  ByteBuffer bytes_;
  std::string_view customer_id_;
  bool selected_ = false;
  bool discarding_ = false;
};

namespace journal_fields {

constexpr bool HasKey(Operation operation) { return 0b1111000000 >> static_cast<int>(operation) & 1; }
constexpr bool HasNumber(Operation operation) { return 0b1010101000 >> static_cast<int>(operation) & 1; }
constexpr bool HasFact(Operation operation) { return 0b0100000110 >> static_cast<int>(operation) & 1; }
constexpr bool HasRun(Operation operation) { return operation >= Operation::kFacts; }

// The fields of any operation but kSelect.
[[gnu::always_inline]] inline JournalEntry Read(Operation operation, ByteReader& bytes) {
  JournalEntry entry{.operation = operation};
  if (HasKey(operation)) entry.key = bytes.Fixed<uint64_t>();
  if (HasNumber(operation)) entry.number = bytes.Signed();
  if (HasFact(operation)) entry.fact = bytes.Fixed<Fact>();
  if (HasRun(operation)) entry.run = bytes.Raw(bytes.Varint());
  return entry;
}

}  // namespace journal_fields

// Inlined, it comes down to the few stores that the caller's operation needs.
[[gnu::always_inline]] inline void JournalWriter::Write(const JournalEntry& entry) {
  constexpr size_t kFullBytes = 400'000;  // leaves room in the record for a run and a model
  if (discarding_) return;
  if (bytes_.size() >= kFullBytes) CloseRecord();
  ByteWriter bytes = bytes_.Open(kMaxCustomerIdBytes + 64 + entry.run.size());
  if (!selected_ && entry.operation != Operation::kTombstone) {
    bytes.Fixed(Operation::kSelect);
    bytes.ShortText(customer_id_);
    selected_ = true;
  }
  bytes.Fixed(entry.operation);
  if (journal_fields::HasKey(entry.operation)) bytes.Fixed(entry.key);
  if (journal_fields::HasNumber(entry.operation)) bytes.Signed(entry.number);
  if (journal_fields::HasFact(entry.operation)) bytes.Fixed(entry.fact);
  if (journal_fields::HasRun(entry.operation)) {
    bytes.Varint(entry.run.size());
    bytes.Raw(entry.run.data(), entry.run.size());
  }
  bytes_.Keep(bytes);
}

// A record's operations, checked and grouped by customer so that look-ups can be prefetched.
class JournalRecord {
 public:
  // It points into the operations.
  struct Group {
    CustomerKey customer;
    std::string_view entries;
    uint32_t operations = 0;  // a bit for each that occurs

    bool Has(Operation operation) const { return operations >> static_cast<int>(operation) & 1; }
    template <typename Visit>
    void ForEachEntry(Visit visit) const {
      for (ByteReader bytes(entries); !bytes.done();) visit(journal_fields::Read(bytes.Fixed<Operation>(), bytes));
    }
  };

  absl::Status Read(std::string_view operations);

  std::span<const Group> groups() const { return groups_; }
  std::span<const JournalEntry> tombstones() const { return tombstones_; }

 private:
  std::vector<Group> groups_;
  std::vector<JournalEntry> tombstones_;
};

}  // namespace segue
