#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "features/customer_table.h"
#include "features/ledger.h"

namespace segue {

// Sets aside facts that belong far back in long ledgers. Added one by one, each would shift all the later facts, and
// a large customer's older history would take quadratic time. `Customer` has a member `Ledger ledger`.
template <typename Customer>
class LateFacts {
 public:
  void Add(Customer& customer, const Fact& fact) {
    const std::span<const Fact> facts = customer.ledger.facts();
    if (facts.size() > kMostShifted && fact < facts[facts.size() - kMostShifted]) {
      by_position_[customer.position].push_back(fact);
    } else {
      customer.ledger.Add(fact);
    }
  }

  // Completes the ledgers, and calls `changed` with each one's customer. It is due before a ledger is relied on, and
  // before any change other than Add.
  template <typename Changed>
  void Flush(CustomerTable<Customer>& table, Changed changed) {
    if (empty()) return;
    for (auto& [position, facts] : std::exchange(by_position_, {})) {
      Customer& customer = table[position];
      customer.ledger.AddAll(std::move(facts));
      changed(customer);
    }
  }
  void Flush(CustomerTable<Customer>& table) {
    Flush(table, [](Customer&) {});
  }
  bool empty() const { return by_position_.empty(); }

 private:
  static constexpr size_t kMostShifted = 256;

  std::map<uint32_t, std::vector<Fact>> by_position_;
};

}  // namespace segue
