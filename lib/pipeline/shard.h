#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "features/customer_table.h"
#include "features/late_facts.h"
#include "features/ledger.h"
#include "pipeline/options.h"
#include "pipeline/seen_events.h"
#include "store/journal.h"
#include "store/privacy.h"

namespace segue {

// The customers of one shard as the consumer holds them. Every change is also written to the journal, and replaying
// the journal gives the same state.
class Shard {
 public:
  // A source row that may be updated or deleted.
  struct Row {
    int64_t revision = 0;
    EventFacts facts;
  };
  struct Customer {
    CustomerId id;
    Ledger ledger;
    SeenEvents seen;
    uint64_t sample_hash = 0;
    Timestamp since = kLatestTime;  // ledger.CustomerSince(), kept here so that sampling reads no ledgers
    std::unique_ptr<absl::flat_hash_map<uint64_t, Row>> rows;
    uint32_t position = 0;
    uint32_t announced = 0;
    bool was_erased = false;  // has a tombstone, and has come back since
    bool dirty = false;       // is listed in `changed`
  };
  // What applying some events came to.
  struct Effects {
    int64_t applied = 0;
    int64_t duplicates = 0;
    int64_t blocked = 0;
    std::vector<Event> expired;
    std::vector<std::pair<std::string, uint32_t>> erased;  // with the segment last announced
  };

  explicit Shard(const PipelineOptions& options);

  // Refuses events before `horizon`, whose duplicates can no longer be told.
  Effects Apply(std::span<const Event> events, Timestamp horizon);
  void Announce(Customer& customer, uint32_t segment);
  // Writes the customer's whole state, first folding what lies before `horizon` into totals.
  void Restate(Customer& customer, Timestamp horizon);
  void RestateTombstones();
  // For a replay whose events are known to be distinct, and which is never restored.
  void SkipDuplicateChecks() { checks_duplicates_ = false; }
  absl::Status Replay(std::string_view operations);

  CustomerTable<Customer>& customers() { return customers_; }
  const CustomerTable<Customer>& customers() const { return customers_; }
  JournalWriter& journal() { return journal_; }
  // The positions of the customers whose ledgers changed since the last call.
  std::vector<uint32_t> TakeChanged();

 private:
  Customer& Create(const CustomerKey& key);
  void ApplyOne(const Event& event, const CustomerKey& key, Customer* customer, Timestamp horizon, Effects& effects);
  bool Admit(const Event& event, Customer& customer);
  bool Revise(const Event& event, Customer& customer);
  void Erase(const Event& event, Customer* customer, Effects& effects);
  static void SettleRows(Customer& customer, Timestamp horizon);
  void Do(const JournalEntry& entry, Customer& customer);
  void Perform(const JournalEntry& entry, Customer& customer);

  const Calendar calendar_;
  const uint64_t sample_seed_;
  CustomerTable<Customer> customers_;
  LateFacts<Customer> late_;  // empty between calls
  Tombstones tombstones_;
  JournalWriter journal_;
  std::vector<SeenEvents::Key> keys_;  // of the customer being restated
  std::vector<uint32_t> changed_;
  bool checks_duplicates_ = true;
};

}  // namespace segue
