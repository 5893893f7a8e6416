#include "features/late_facts.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/random.h"
#include "features/compute.h"

namespace segue {
namespace {

struct Customer {
  CustomerId id;
  Ledger ledger;
  uint32_t position = 0;
};

TEST(LateFacts, GiveTheFeaturesOfFactsAddedOneByOne) {
  const Calendar calendar;
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    CustomerTable<Customer> table;
    const CustomerKey keys[] = {CustomerKey("a"), CustomerKey("b")};
    for (const CustomerKey& key : keys) table.Insert(key);
    Ledger expected[2];
    LateFacts<Customer> late;
    int flushed = 0;
    const auto flush = [&] { late.Flush(table, [&](Customer&) { ++flushed; }); };
    for (int i = 0; i < 3000; ++i) {
      const int who = random.Below(2), order = 1 + random.Below(700);
      const EventKind kind = random.Below(10) ? EventKind::kPurchase : EventKind::kRefund;
      const Fact fact(order * kDay, kind, order, random.Below(40), 1 + random.Below(1000));
      expected[who].Add(fact);
      late.Add(*table.Find(keys[who]), fact);
      if (random.Below(500) == 0) flush();
    }
    flush();
    ASSERT_GT(flushed, 0);
    for (const int who : {0, 1}) {
      const Ledger& ledger = table.Find(keys[who])->ledger;
      ASSERT_TRUE(std::ranges::is_sorted(ledger.facts())) << seed;
      for (AsOf as_of = AsOf::Before(kDay); as_of.time < 720 * kDay; as_of = AsOf::Before(as_of.time + 37 * kDay))
        ASSERT_EQ(FeaturesOf(ledger, as_of, calendar), FeaturesOf(expected[who], as_of, calendar)) << seed;
    }
  }
}

}  // namespace
}  // namespace segue
