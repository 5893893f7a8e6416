#include "features/ledger.h"

#include <algorithm>
#include <cstring>
#include <new>

namespace segue {
namespace {

// Bounds the searches that only serve to save memory.
constexpr ptrdiff_t kMergeReach = 32;

// An odd number of facts fills a block of the heap exactly.
size_t Grown(size_t size) { return (size + std::max<size_t>(2, size / 5)) | 1; }

}  // namespace

void Ledger::Add(const Fact& fact) {
  size_t at = size_;
  if (size_ > 0 && fact < facts_[size_ - 1]) at = std::upper_bound(facts_, facts_ + size_, fact) - facts_;
  if (Merge(fact, facts_ + at)) return;
  if (size_ == capacity_) Reserve(Grown(size_));
  std::memmove(facts_ + at + 1, facts_ + at, (size_ - at) * sizeof(Fact));
  facts_[at] = fact;
  ++size_;
}

void Ledger::AddAll(std::vector<Fact> facts) {
  std::ranges::sort(facts);
  Ledger added;
  for (const Fact& fact : facts) added.Add(fact);
  if (size_ + added.size_ > capacity_) Reserve(Grown(size_ + added.size_));
  Fact* unmoved_end = facts_ + size_;
  for (size_t i = added.size_; i-- > 0;) {
    Fact* const place = std::upper_bound(facts_, unmoved_end, added.facts_[i]);
    std::copy_backward(place, unmoved_end, unmoved_end + i + 1);
    place[i] = added.facts_[i];
    unmoved_end = place;
  }
  size_ += added.size_;
}

void Ledger::Append(std::string_view facts) {
  const size_t size = size_ + facts.size() / sizeof(Fact);
  if (size > capacity_) Reserve(Grown(size));
  facts.copy(reinterpret_cast<char*>(facts_ + size_), facts.size());
  size_ = size;
}

// A line joins its order's fact unless it brings a category that the ledger has not seen by then.
bool Ledger::Merge(const Fact& fact, Fact* place) {
  if (!fact.is_money() || fact.revisable()) return false;
  Fact* const end = facts_ + size_;
  const auto takes = [&](const Fact& host) { return host.SharesOrderWith(fact) && !host.revisable(); };
  Fact* host = place != facts_ && takes(place[-1]) ? place - 1 : place;
  if (host == end || !takes(*host) || host->value() > kMaxMoney) return false;
  const auto shows_category = [&](const Fact& other) {
    return other.category() == fact.category() && other.kind() == fact.kind() && !other.revisable() &&
           other.time() <= fact.time();
  };
  const bool known = fact.category() == 0 || shows_category(*host) ||
                     std::any_of(facts_, facts_ + std::min<ptrdiff_t>(size_, kMergeReach), shows_category);
  if (!known) return false;
  // Only the last fact of a category grows, which keeps the facts sorted.
  while (host + 1 != end && takes(host[1]) && host[1].category() == host->category()) ++host;
  if (host->value() > kMaxMoney) return false;
  host->AddToValue(fact.value());
  return true;
}

void Ledger::Remove(const Fact& fact) {
  Fact* const end = facts_ + size_;
  Fact* found = std::lower_bound(facts_, end, fact);
  if (found == end || *found != fact) {
    // The fact first came from a source that never revises, so it may be part of a merged one.
    found = std::find_if(facts_, end, [&](const Fact& other) {
      return other.SharesOrderWith(fact) && (fact.is_money() ? other.value() >= fact.value() : !other.revisable());
    });
    if (found == end) return;
    if (fact.is_money() && found->value() > fact.value()) {
      found->AddToValue(-fact.value());
      return std::sort(facts_, end);
    }
  }
  std::copy(found + 1, end, found);
  --size_;
}

void Ledger::Reset(size_t capacity) {
  *this = Ledger();
  if (capacity > 0) Reserve(capacity);
}

void Ledger::Reserve(size_t capacity) {
  // Not realloc: it inspects the neighbouring blocks, which are never in the cache, while malloc mostly hands back a
  // block that another ledger has just outgrown.
  auto* grown = static_cast<Fact*>(std::malloc(capacity * sizeof(Fact)));
  if (grown == nullptr) throw std::bad_alloc();
  std::copy_n(facts_, size_, grown);
  std::free(std::exchange(facts_, grown));
  capacity_ = capacity;
}

std::span<const Fact> Ledger::FactsBefore(Timestamp cut) const {
  if (size_ == 0 || facts_[size_ - 1].time() < cut) return facts();
  return {facts_, std::ranges::lower_bound(facts_, facts_ + size_, cut, {}, &Fact::time)};
}

Timestamp Ledger::CustomerSince() const {
  for (const Fact& fact : facts()) {
    if (fact.kind() != EventKind::kRefund) return fact.time();
  }
  return kLatestTime;
}

}  // namespace segue
