#include "view/ledger_view.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>

#include "base/status.h"

namespace segue {
namespace {

constexpr uint64_t kHashSpace = uint64_t{1} << 32;
constexpr int kEpochShift = 40;
constexpr size_t kLookAhead = 8;  // customers, in a scan

// Never zero, which stands for no answer.
uint64_t KeptEpoch(const Moment& moment) { return moment.epoch % 0xFFFFFF + 1; }

uint64_t KeptAnswer(const LedgerView::Customer& customer) {
  return std::atomic_ref(customer.kept_answer).load(std::memory_order_relaxed);
}

}  // namespace

LedgerView::LedgerView(const PipelineOptions& options) : calendar_(options.calendar) {
  shards_.reserve(options.shards);
  for (int shard = 0; shard < options.shards; ++shard) shards_.push_back(std::make_unique<Shard>(options.privacy.key));
}

LedgerView::Answer LedgerView::AnswerFor(const Customer& customer, const Moment& moment) const {
  const uint64_t epoch = KeptEpoch(moment);
  if (const uint64_t word = KeptAnswer(customer); word >> kEpochShift == epoch) {
    return {true, static_cast<Rfm>(word >> 32), static_cast<SegmentId>(word)};
  }
  const Placement placement = SegmentOf(moment.model.get(), customer.ledger, AsOf::Through(moment.as_of), calendar_);
  // A fact that the as-of time has yet to reach would change the answer within the epoch.
  if (placement.has_facts && customer.ledger.facts().back().time() <= moment.as_of) {
    const uint64_t word =
        epoch << kEpochShift | static_cast<uint64_t>(placement.rfm) << 32 | placement.assignment.segment;
    std::atomic_ref(customer.kept_answer).store(word, std::memory_order_relaxed);
  }
  return {placement.has_facts, placement.rfm, placement.assignment.segment};
}

LedgerView::Answer LedgerView::Lookup(std::string_view customer_id, const Moment& moment) const {
  Answer answer;
  With(customer_id, [&](const Customer& customer) { answer = AnswerFor(customer, moment); });
  return answer;
}

void LedgerView::Lookup(std::span<const std::string_view> customer_ids, const Moment& moment,
                        std::span<Answer> answers) const {
  const int shards = static_cast<int>(shards_.size());
  std::vector<CustomerKey> keys(customer_ids.begin(), customer_ids.end());
  // Sorted by shard, so that each lock is taken once.
  std::vector<uint32_t> ends(shards + 1), order(keys.size());
  for (const CustomerKey& key : keys) ++ends[key.Shard(shards) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (uint32_t i = 0; i < keys.size(); ++i) order[ends[keys[i].Shard(shards)]++] = i;

  constexpr uint32_t kBlock = 64;
  for (uint32_t first = 0; first < order.size();) {
    const int index = keys[order[first]].Shard(shards);
    const std::span<const uint32_t> block(&order[first], std::min(kBlock, ends[index] - first));
    const Shard& shard = *shards_[index];
    const std::shared_lock lock(shard.mutex);
    for (const uint32_t i : block) shard.customers.PrefetchIndex(keys[i]);
    for (const uint32_t i : block) shard.customers.PrefetchCustomer(keys[i]);
    const Customer* found[kBlock];
    for (size_t i = 0; i < block.size(); ++i) {
      found[i] = shard.customers.Find(keys[block[i]]);
      if (found[i] && KeptAnswer(*found[i]) >> kEpochShift != KeptEpoch(moment)) found[i]->ledger.Prefetch();
    }
    for (size_t i = 0; i < block.size(); ++i) answers[block[i]] = found[i] ? AnswerFor(*found[i], moment) : Answer();
    first += block.size();
  }
}

bool LedgerView::With(std::string_view customer_id, Visit visit) const {
  const CustomerKey key(customer_id);
  const Shard& shard = ShardOf(key);
  const std::shared_lock lock(shard.mutex);
  const Customer* customer = customer_id.empty() ? nullptr : shard.customers.Find(key);
  if (customer) visit(*customer);
  return customer != nullptr;
}

std::optional<LedgerView::Cursor> LedgerView::Scan(Cursor cursor, size_t count,
                                                   absl::FunctionRef<bool(const Customer&)> visit) const {
  if (cursor / kHashSpace >= shards_.size()) return std::nullopt;
  const Shard& shard = *shards_[cursor / kHashSpace];
  const std::shared_lock lock(shard.mutex);
  const uint64_t from = cursor % kHashSpace;
  uint64_t to = std::min(kHashSpace, from + 1 + kHashSpace / (shard.customers.size() + 1) * count);
  std::vector<std::pair<uint32_t, const Customer*>> found;
  shard.customers.ForEachInHashRange(from, to, [&](uint32_t hash, const Customer& customer) {
    PrefetchObject(customer);
    found.emplace_back(hash, &customer);
  });
  std::ranges::sort(found);
  for (size_t i = 0; i < found.size(); ++i) {
    if (i + kLookAhead < found.size()) found[i + kLookAhead].second->ledger.Prefetch();
    const auto [hash, customer] = found[i];
    // A cursor cannot part customers who share a hash.
    if (hash < to && !customer->id.view().empty() && !visit(*customer)) to = uint64_t{hash} + 1;
  }
  return cursor - from + to;
}

void LedgerView::ForEach(Visit visit) const {
  constexpr size_t kBlock = 500;
  for (const auto& shard : shards_) {
    for (size_t first = 0;; first += kBlock) {
      const std::shared_lock lock(shard->mutex);
      const CustomerTable<Customer>& all = shard->customers;
      if (first >= all.positions()) break;
      for (size_t i = first; i < std::min<size_t>(first + kBlock, all.positions()); ++i) {
        // A visitor that has just had to work out an answer is likely to read the next ledgers too.
        const uint64_t kept = KeptAnswer(all[i]);
        if (!all[i].id.view().empty()) visit(all[i]);
        if (KeptAnswer(all[i]) != kept && i + kLookAhead < all.positions()) all[i + kLookAhead].ledger.Prefetch();
      }
    }
  }
}

Timestamp LedgerView::ErasedThrough(std::string_view customer_id) const {
  const Shard& shard = ShardOf(CustomerKey(customer_id));
  const std::shared_lock lock(shard.mutex);
  return shard.tombstones.ErasedThrough(customer_id);
}

int64_t LedgerView::size() const {
  int64_t customers = 0;
  for (const auto& shard : shards_) {
    const std::shared_lock lock(shard->mutex);
    customers += static_cast<int64_t>(shard->customers.size());
  }
  return customers;
}

absl::Status LedgerView::Apply(int index, std::string_view operations, std::vector<std::string>& erased) {
  thread_local JournalRecord record;
  RETURN_IF_ERROR(record.Read(operations));
  Shard& shard = *shards_[index];
  if (!record.tombstones().empty()) {
    const std::unique_lock lock(shard.mutex);
    for (const JournalEntry& entry : record.tombstones()) shard.tombstones.Add(entry.key, entry.number);
  }
  // Only this thread writes, so it may look ahead without the lock, and holds it for microseconds at a time.
  constexpr size_t kBlock = 32;
  const std::span<const JournalRecord::Group> groups = record.groups();
  for (size_t first = 0; first < groups.size(); first += kBlock) {
    const auto block = groups.subspan(first, std::min(kBlock, groups.size() - first));
    for (const auto& group : block) shard.customers.PrefetchIndex(group.customer);
    for (const auto& group : block) shard.customers.PrefetchCustomer(group.customer);
    Customer* found[kBlock];
    for (size_t i = 0; i < block.size(); ++i) {
      found[i] = shard.customers.Find(block[i].customer);
      if (found[i] && block[i].Has(Operation::kAdd)) found[i]->ledger.Prefetch();
    }
    const std::unique_lock lock(shard.mutex);
    for (size_t i = 0; i < block.size(); ++i) {
      ApplyGroup(shard, block[i], shard.customers.FindAgain(block[i].customer, found[i]), erased);
    }
  }
  if (!shard.late.empty()) {
    const std::unique_lock lock(shard.mutex);
    AddLateFacts(shard);
  }
  return absl::OkStatus();
}

void LedgerView::AddLateFacts(Shard& shard) {
  shard.late.Flush(shard.customers, [](Customer& customer) { customer.kept_answer = 0; });
}

void LedgerView::ApplyGroup(Shard& shard, const JournalRecord::Group& group, Customer* customer,
                            std::vector<std::string>& erased) {
  using enum Operation;
  group.ForEachEntry([&](const JournalEntry& entry) {
    if (entry.operation >= kKey && entry.operation != kFacts) return;  // only the consumer needs these
    if (!customer) customer = &shard.customers.Insert(group.customer);
    if (entry.operation == kAnnounce) {
      customer->announced = entry.number;
      return;
    }
    customer->kept_answer = 0;
    if (entry.operation == kAdd) return shard.late.Add(*customer, entry.fact);
    AddLateFacts(shard);
    if (entry.operation == kFacts) customer->ledger.Append(entry.run);
    if (entry.operation == kRemove) customer->ledger.Remove(entry.fact);
    if (entry.operation == kReset) customer->ledger.Reset(entry.number);
    if (entry.operation != kErase) return;
    erased.emplace_back(group.customer.id);
    shard.customers.Erase(*customer);
  });
}

void LedgerView::Adopt(LedgerView& other) {
  for (size_t index = 0; index < shards_.size(); ++index) {
    const std::unique_lock lock(shards_[index]->mutex);
    std::swap(shards_[index]->customers, other.shards_[index]->customers);
    std::swap(shards_[index]->tombstones, other.shards_[index]->tombstones);
  }
}

}  // namespace segue
