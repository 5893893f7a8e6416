#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "features/fact.h"

namespace segue {

// One customer's facts in time order. Lines of one order are merged where no feature can tell, so two ledgers given
// the same facts in any order yield the same features. Smaller than a vector, since there is one for each customer.
class Ledger {
 public:
  Ledger() = default;
  Ledger(Ledger&& other) noexcept { *this = std::move(other); }
  Ledger& operator=(Ledger&& other) noexcept {
    std::swap(facts_, other.facts_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Ledger() { std::free(facts_); }

  void Add(const Fact& fact);
  // Shifts each of the ledger's facts at most once.
  void AddAll(std::vector<Fact> facts);
  // `facts` are in order, follow all the others, and lie as they do in memory.
  void Append(std::string_view facts);
  // Takes back a fact that was added.
  void Remove(const Fact& fact);
  // Empties the ledger, with room for exactly `capacity` facts.
  void Reset(size_t capacity = 0);

  std::span<const Fact> facts() const { return {facts_, size_}; }
  std::span<const Fact> FactsBefore(Timestamp cut) const;
  bool empty() const { return size_ == 0; }
  // When the customer first bought or booked; kLatestTime if they have not.
  Timestamp CustomerSince() const;
  // Starts to fetch the facts: for a long ledger, only the first and the latest.
  void Prefetch() const {
    if (size_ == 0) return;
    const auto* first = reinterpret_cast<const char*>(facts_);
    const auto* last = reinterpret_cast<const char*>(facts_ + size_) - 1;
    __builtin_prefetch(first);
    // A fixed number of lines, as the end of a shorter loop would be mispredicted.
#pragma GCC unroll 6
    for (ptrdiff_t back = 0; back < 6 * kLineBytes; back += kLineBytes)
      __builtin_prefetch(last - std::min(back, last - first));
    asm volatile("");  // or GCC finds that this has no effect
  }

 private:
  static constexpr ptrdiff_t kLineBytes = 64;

  bool Merge(const Fact& fact, Fact* place);
  void Reserve(size_t capacity);

  Fact* facts_ = nullptr;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
};

}  // namespace segue
