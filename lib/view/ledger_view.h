#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <memory>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "features/customer_table.h"
#include "features/late_facts.h"
#include "pipeline/options.h"
#include "pipeline/segment_of.h"
#include "store/journal.h"
#include "store/privacy.h"

namespace segue {

// The model and the time that a request is answered under. Immutable.
struct Moment {
  std::shared_ptr<const Model> model;  // null before the first
  Timestamp as_of = kNever;
  // Events before this time are all in, but for those later than the allowed lateness.
  Timestamp complete_through = kNever;
  // When, by the wall clock, the view was last known to be in step with the consumer.
  Timestamp fresh_at = kNever;
  // Changes whenever an untouched customer's segment might.
  uint32_t epoch = 1;
};

// Every customer's ledger, as a scorer holds it. One thread writes to a shard; any number read. Ids are the stored
// ones: see PipelineOptions::StoredId.
class LedgerView {
 public:
  struct Customer {
    CustomerId id;
    Ledger ledger;
    mutable uint64_t kept_answer = 0;  // epoch (24 bits), RFM label (8), segment (32)
    SegmentId announced = kNoSegment;
    uint32_t position = 0;
  };
  struct Answer {
    bool found = false;
    Rfm rfm{};
    SegmentId segment = kNoSegment;
  };
  // A place in an order of customers that is the same in every scorer. Zero is the start.
  using Cursor = uint64_t;
  using Visit = absl::FunctionRef<void(const Customer&)>;

  explicit LedgerView(const PipelineOptions& options);

  Answer Lookup(std::string_view customer_id, const Moment& moment) const;
  // Much faster than one at a time.
  void Lookup(std::span<const std::string_view> customer_ids, const Moment& moment, std::span<Answer> answers) const;
  Answer AnswerFor(const Customer& customer, const Moment& moment) const;

  // Visitors run under a lock that holds up the writer: keep them short.
  bool With(std::string_view customer_id, Visit visit) const;
  // Visits about `count` customers from `cursor` in order, until `visit` returns false, and returns where to go on.
  std::optional<Cursor> Scan(Cursor cursor, size_t count, absl::FunctionRef<bool(const Customer&)> visit) const;
  // Visits everyone, in the order that is fastest here.
  void ForEach(Visit visit) const;
  Timestamp ErasedThrough(std::string_view customer_id) const;
  int64_t size() const;

  // Appends the ids of the customers erased to `erased`.
  absl::Status Apply(int shard, std::string_view operations, std::vector<std::string>& erased);
  // Takes all of `other`'s customers in place of its own.
  void Adopt(LedgerView& other);

 private:
  struct Shard {
    explicit Shard(const std::string& key) : tombstones(key) {}

    mutable std::shared_mutex mutex;
    CustomerTable<Customer> customers;
    Tombstones tombstones;
    LateFacts<Customer> late;  // the writer's own
  };

  const Shard& ShardOf(const CustomerKey& key) const { return *shards_[key.Shard(static_cast<int>(shards_.size()))]; }
  static void ApplyGroup(Shard& shard, const JournalRecord::Group& group, Customer* customer,
                         std::vector<std::string>& erased);
  static void AddLateFacts(Shard& shard);

  const Calendar calendar_;
  std::vector<std::unique_ptr<Shard>> shards_;
};

}  // namespace segue
