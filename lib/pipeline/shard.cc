#include "pipeline/shard.h"

#include <algorithm>

#include "base/status.h"
#include "features/compute.h"

namespace segue {
namespace {

using enum Operation;

// A row whose first version came from a source that never revises, with other contents, cannot be taken back.
constexpr int64_t kFrozen = INT64_MAX;
// Each event touches four places in memory, each found through the last. Taking them a block at a time overlaps the
// waits.
constexpr size_t kBlock = 32;

}  // namespace

Shard::Shard(const PipelineOptions& options)
    : calendar_(options.calendar), sample_seed_(StableHash(options.privacy.key)), tombstones_(options.privacy.key) {}

Shard::Effects Shard::Apply(std::span<const Event> events, Timestamp horizon) {
  Effects effects;
  for (size_t first = 0; first < events.size(); first += kBlock) {
    const std::span<const Event> block = events.subspan(first, std::min(kBlock, events.size() - first));
    CustomerKey keys[kBlock];
    Customer* found[kBlock];
    // The lines of an order come together, and share the bytes of their id.
    const auto repeats = [&](size_t i) {
      return i > 0 && block[i].customer_id.data() == block[i - 1].customer_id.data() &&
             block[i].customer_id.size() == block[i - 1].customer_id.size();
    };
    for (size_t i = 0; i < block.size(); ++i) {
      keys[i] = repeats(i) ? keys[i - 1] : CustomerKey(block[i].customer_id);
      customers_.PrefetchIndex(keys[i]);
    }
    for (size_t i = 0; i < block.size(); ++i) customers_.PrefetchCustomer(keys[i]);
    for (size_t i = 0; i < block.size(); ++i) {
      found[i] = repeats(i) ? found[i - 1] : customers_.Find(keys[i]);
      if (!found[i]) continue;
      if (!repeats(i)) found[i]->ledger.Prefetch();
      found[i]->seen.Prefetch(block[i]);
    }
    for (size_t i = 0; i < block.size(); ++i) {
      if (!repeats(i) || block[i - 1].kind == EventKind::kErase) journal_.Select(keys[i].id);
      ApplyOne(block[i], keys[i], customers_.FindAgain(keys[i], found[i]), horizon, effects);
    }
  }
  late_.Flush(customers_);
  return effects;
}

void Shard::ApplyOne(const Event& event, const CustomerKey& key, Customer* customer, Timestamp horizon,
                     Effects& effects) {
  if (event.kind == EventKind::kErase) return Erase(event, customer, effects);
  if (!customer || customer->was_erased) {
    // A booking with only a slot does not say whether it was made before the erasure.
    const Timestamp through = tombstones_.ErasedThrough(key.id);
    if (event.time <= through || (through != kNever && !customer && event.has_only_a_slot())) {
      ++effects.blocked;
      return;
    }
  }
  const bool revises = event.revision > 0 && event.id != 0;
  const bool known_row = revises && customer && customer->rows && customer->rows->contains(event.id);
  if (event.time < horizon && !known_row) return effects.expired.push_back(event);
  if (!customer) customer = &Create(key);
  if (!(revises ? Revise(event, *customer) : Admit(event, *customer))) {
    ++effects.duplicates;
    return;
  }
  ++effects.applied;
  if (!std::exchange(customer->dirty, true)) changed_.push_back(customer->position);
}

Shard::Customer& Shard::Create(const CustomerKey& key) {
  Customer& customer = customers_.Insert(key);
  customer.sample_hash = MixHash(key.hash, sample_seed_);
  customer.was_erased = tombstones_.ErasedThrough(key.id) != kNever;
  return customer;
}

bool Shard::Admit(const Event& event, Customer& customer) {
  if (checks_duplicates_) {
    const SeenEvents::Admission admission = customer.seen.Admit(event);
    for (const SeenEvents::Key key : admission.added) journal_.Write({.operation = kKey, .key = key});
    if (!admission.is_new) return false;
  }
  if (IsOnlyMoney(event)) [[likely]] {
    Do({.operation = kAdd, .fact = MoneyFactOf(event, calendar_)}, customer);
  } else {
    for (const Fact& fact : FactsOf(event, calendar_)) Do({.operation = kAdd, .fact = fact}, customer);
  }
  return true;
}

bool Shard::Revise(const Event& event, Customer& customer) {
  const Row* row = customer.rows && customer.rows->contains(event.id) ? &customer.rows->at(event.id) : nullptr;
  const EventFacts facts = FactsOf(event, calendar_);
  // One transaction may change a row twice under one revision, and then the later arrival wins.
  if (row && (row->revision > event.revision || (row->revision == event.revision && row->facts == facts))) return false;
  int64_t revision = event.revision;
  bool applied = true;
  if (row) {
    for (const Fact& fact : row->facts) Do({.operation = kRemove, .fact = fact}, customer);
    for (const Fact& fact : facts) Do({.operation = kAdd, .fact = fact}, customer);
    // So that a later export of the updated row is known for what it is.
    Event version = event;
    version.id = MixHash(event.id, ContentHash(event));
    if (!facts.empty() && !customer.seen.HasContent(event)) {
      for (const SeenEvents::Key key : customer.seen.Admit(version).added)
        journal_.Write({.operation = kKey, .key = key});
    }
  } else if (event.kind != EventKind::kRetract) {
    applied = Admit(event, customer);
    if (!applied && !customer.seen.HasContent(event)) revision = kFrozen;
  }
  Do({.operation = kRow, .key = event.id, .number = revision}, customer);
  for (const Fact& fact : facts) Do({.operation = kRowFact, .key = event.id, .fact = fact}, customer);
  return applied;
}

void Shard::Erase(const Event& event, Customer* customer, Effects& effects) {
  late_.Flush(customers_);
  // A replay of this erasure must not take away what the customer has done since coming back.
  if (event.time <= tombstones_.ErasedThrough(event.customer_id)) {
    ++effects.duplicates;
    return;
  }
  Timestamp through = event.time;
  if (customer) {
    for (const Fact& fact : customer->ledger.facts()) {
      const bool dated_by_slot = fact.kind() == EventKind::kBooking && fact.slot().lead_minutes < 0 &&
                                 fact.slot().day == calendar_.DayOf(fact.time());
      if (!dated_by_slot) through = std::max(through, fact.time());
    }
    effects.erased.emplace_back(event.customer_id, customer->announced);
    Do({.operation = kErase}, *customer);
  }
  const uint64_t hash = tombstones_.HashOf(event.customer_id);
  tombstones_.Add(hash, through);
  journal_.Write({.operation = kTombstone, .key = hash, .number = through});
  ++effects.applied;
}

void Shard::Announce(Customer& customer, uint32_t segment) {
  journal_.Select(customer.id.view());
  Do({.operation = kAnnounce, .number = segment}, customer);
}

void Shard::Restate(Customer& customer, Timestamp horizon) {
  if (horizon != kNever) {
    if (customer.rows) SettleRows(customer, horizon);
    FoldIntoTotals(customer.ledger, horizon, calendar_);
    customer.seen.DropBefore(horizon);
  }
  journal_.Select(customer.id.view());
  journal_.Write({.operation = kReset, .number = static_cast<int64_t>(customer.ledger.facts().size())});
  journal_.WriteRun(kFacts, customer.ledger.facts());
  if (customer.announced != 0) journal_.Write({.operation = kAnnounce, .number = customer.announced});
  customer.seen.CopyKeys(keys_);
  journal_.WriteRun<SeenEvents::Key>(kKeys, keys_);
  if (!customer.rows) return;
  for (const auto& [id, row] : *customer.rows) {
    journal_.Write({.operation = kRow, .key = id, .number = row.revision});
    for (const Fact& fact : row.facts) journal_.Write({.operation = kRowFact, .key = id, .fact = fact});
  }
}

// Past the horizon a row can no longer be revised, so its facts become ordinary ones that may be folded.
void Shard::SettleRows(Customer& customer, Timestamp horizon) {
  absl::erase_if(*customer.rows, [&](const auto& id_and_row) {
    const Row& row = id_and_row.second;
    if (row.facts.empty() || row.facts.front().time() >= horizon) return false;
    for (const Fact& fact : row.facts) {
      if (row.revision == kFrozen) break;
      customer.ledger.Remove(fact);
      customer.ledger.Add(Fact(fact.time(), fact.kind(), fact.order(), fact.category(), fact.value()));
    }
    return true;
  });
}

void Shard::RestateTombstones() {
  for (const auto& [hash, through] : tombstones_.all())
    journal_.Write({.operation = kTombstone, .key = hash, .number = through});
}

absl::Status Shard::Replay(std::string_view operations) {
  thread_local JournalRecord record;
  RETURN_IF_ERROR(record.Read(operations));
  for (const JournalEntry& entry : record.tombstones()) tombstones_.Add(entry.key, entry.number);
  const std::span<const JournalRecord::Group> groups = record.groups();
  for (size_t first = 0; first < groups.size(); first += kBlock) {
    const auto block = groups.subspan(first, std::min(kBlock, groups.size() - first));
    for (const auto& group : block) customers_.PrefetchIndex(group.customer);
    for (const auto& group : block) customers_.PrefetchCustomer(group.customer);
    Customer* found[kBlock];
    for (size_t i = 0; i < block.size(); ++i) {
      found[i] = customers_.Find(block[i].customer);
      if (!found[i]) continue;
      found[i]->ledger.Prefetch();
      found[i]->seen.Prefetch({});
    }
    for (size_t i = 0; i < block.size(); ++i) {
      Customer* customer = customers_.FindAgain(block[i].customer, found[i]);
      if (!customer) customer = &Create(block[i].customer);
      block[i].ForEachEntry([&](const JournalEntry& entry) { Perform(entry, *customer); });
    }
  }
  late_.Flush(customers_);
  return absl::OkStatus();
}

std::vector<uint32_t> Shard::TakeChanged() {
  for (const uint32_t position : changed_) customers_[position].dirty = false;
  return std::exchange(changed_, {});
}

[[gnu::always_inline]] inline void Shard::Do(const JournalEntry& entry, Customer& customer) {
  journal_.Write(entry);
  Perform(entry, customer);
}

[[gnu::always_inline]] inline void Shard::Perform(const JournalEntry& entry, Customer& customer) {
  if (entry.operation >= kRemove && entry.operation <= kErase) late_.Flush(customers_);
  switch (entry.operation) {
    case kAdd:
      late_.Add(customer, entry.fact);
      if (entry.fact.kind() != EventKind::kRefund) customer.since = std::min(customer.since, entry.fact.time());
      break;
    case kFacts:
      customer.ledger.Append(entry.run);
      customer.since = customer.ledger.CustomerSince();
      break;
    case kRemove:
      customer.ledger.Remove(entry.fact);
      customer.since = customer.ledger.CustomerSince();
      break;
    case kReset:
      customer = {.id = std::move(customer.id), .sample_hash = customer.sample_hash, .position = customer.position};
      customer.was_erased = tombstones_.ErasedThrough(customer.id.view()) != kNever;
      customer.ledger.Reset(entry.number);
      break;
    case kErase:
      customers_.Erase(customer);
      break;
    case kAnnounce:
      customer.announced = entry.number;
      break;
    case kKey:
      customer.seen.Insert(entry.key);
      break;
    case kKeys:
      customer.seen.InsertNew(entry.run);
      break;
    case kRow:
      if (!customer.rows) customer.rows = std::make_unique<absl::flat_hash_map<uint64_t, Row>>();
      (*customer.rows)[entry.key] = {.revision = entry.number};
      break;
    case kRowFact:
      if (customer.rows) (*customer.rows)[entry.key].facts.push_back(entry.fact);
      break;
    case kSelect:
    case kTombstone:
      break;
  }
}

}  // namespace segue
