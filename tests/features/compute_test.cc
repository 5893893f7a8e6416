#include "features/compute.h"

#include <gtest/gtest.h>

#include <cmath>
#include <set>
#include <vector>

#include "base/random.h"
#include "features/customer_table.h"

namespace segue {
namespace {

using enum EventKind;

constexpr Timestamp kStart = 18'000 * kDay;
const Calendar kCalendar;

Timestamp Day(double day) { return kStart + static_cast<Duration>(day * kDay); }

Event Sale(double day, double amount, std::string_view order = "", EventKind kind = kPurchase) {
  return {.time = Day(day), .amount = std::llround(amount * kMoneyUnit), .order = HashName(order), .kind = kind};
}

Event Visit(EventKind kind, double day, double slot, std::string_view id = "", uint16_t minutes = 0) {
  return {
      .time = Day(day), .order = HashName(id), .scheduled_at = Day(slot), .duration_minutes = minutes, .kind = kind};
}

Ledger LedgerOf(const std::vector<Event>& events) {
  Ledger ledger;
  for (const Event& event : events) {
    for (const Fact& fact : FactsOf(event, kCalendar)) ledger.Add(fact);
  }
  return ledger;
}

Features At(double day, const std::vector<Event>& events) {
  return FeaturesOf(LedgerOf(events), AsOf::Before(Day(day)), kCalendar);
}

std::vector<Event> RandomEvents(Random& random, int count, int days) {
  std::vector<Event> events;
  for (int i = 0; i < count; ++i) {
    const auto day = static_cast<double>(random.Below(days));
    const std::string order = random.Below(3) ? std::to_string(day - random.Below(2)) : "";
    const auto kind = static_cast<EventKind>(random.Below(2) ? 0 : random.Below(8));
    events.push_back(kind <= kRefund ? Sale(day, random.Below(500) / 4.0, order, kind)
                                     : Visit(kind, day, day + random.Below(4), order, 15 * random.Below(4)));
    events.back().category = random.Below(5);
  }
  return events;
}

TEST(Money, LinesOfOneOrderCountOnce) {
  const Features features = At(3, {Sale(1, 10, "a"), Sale(1, 20, "a"), Sale(1.1, 30, "a"), Sale(1.5, 40, "b")});
  EXPECT_EQ(features[kFrequency], 2);
  EXPECT_EQ(features[kMonetary], 100);
  EXPECT_EQ(features[kAvgSpending], 50);
  EXPECT_EQ(features[kRecencyDays], 1.5);
  EXPECT_EQ(features[kAvgGapDays], 0.5);
}

TEST(Money, RowsWithoutAnOrderFormOneOrderADay) {
  EXPECT_EQ(At(9, {Sale(1.1, 1), Sale(1.9, 1), Sale(2, 1)})[kFrequency], 2);
}

TEST(Money, ARefundChangesOnlyMoneyAndOnlyFromItsOwnTime) {
  const std::vector<Event> events = {Sale(30, 100, "a"), Sale(33, 100, "a", kRefund)};
  EXPECT_EQ(At(32, events)[kMonetary], 100);
  const Features after = At(40, events);
  EXPECT_EQ(after[kMonetary], 0);
  EXPECT_EQ(after[kFrequency], 1);
  EXPECT_EQ(after[kRecencyDays], 10);
  EXPECT_EQ(after[kRefundRate], 1);
}

TEST(Money, ARefundAloneGivesFiniteFeatures) {
  const Features features = At(5, {Sale(1, 30, "a", kRefund)});
  for (const double value : features) EXPECT_TRUE(std::isfinite(value));
  EXPECT_EQ(features[kMonetary], -30);
}

TEST(Money, TheLargestAmountsDoNotOverflow) {
  EXPECT_EQ(At(2, std::vector<Event>(100, Sale(1, 1e12, "a")))[kMonetary], 1e14);
}

TEST(Appointments, BookedRescheduledAttendedIsOne) {
  for (const char* id : {"", "a"}) {
    const Features features =
        At(30, {Visit(kBooking, 1, 5, id, 45), Visit(kReschedule, 3, 8, id), Visit(kCompleted, 8, 8, id)});
    EXPECT_EQ(features[kNumAppointments], 1);
    EXPECT_EQ(features[kCancelRate], 0);
    EXPECT_EQ(features[kFreq30d], 1);
    EXPECT_EQ(features[kAvgDuration], 45);
    EXPECT_EQ(features[kAvgLeadDays], 4);
    EXPECT_EQ(features[kRecencyDays], 22);
  }
}

TEST(Appointments, WithoutIdsAReceiptThatDayMeansAttended) {
  const std::vector<Event> events = {Visit(kBooking, 1, 5.5),      Visit(kCancellation, 2, 5), Sale(5.6, 80, "r"),
                                     Visit(kCancellation, 10, 12), Visit(kBooking, 11, 15),    Visit(kNoShow, 20, 20)};
  EXPECT_EQ(At(4, events)[kCancelRate], 1);
  const Features features = At(30, events);
  EXPECT_EQ(features[kNumAppointments], 4);
  EXPECT_DOUBLE_EQ(features[kCancelRate], 1.0 / 3);
  EXPECT_DOUBLE_EQ(features[kNoShowRate], 1.0 / 3);
  EXPECT_EQ(features[kFreq30d], 1);
}

TEST(Appointments, APaidCompletionIsOnePurchaseAndOneVisit) {
  Event completed = Visit(kCompleted, 5, 5, "a", 60);
  completed.amount = 80 * kMoneyUnit;
  const Features features = At(10, {Visit(kBooking, 1, 5, "a"), completed});
  EXPECT_EQ(features[kMonetary], 80);
  EXPECT_EQ(features[kFreq30d], 1);
  EXPECT_EQ(features[kNumAppointments], 1);
}

TEST(Activity, CoversOnlyItsSpan) {
  const Ledger ledger = LedgerOf(
      {Sale(1, 5, "a"), Sale(10, 7, "b"), Sale(12, 2, "a", kRefund), Visit(kNoShow, 15, 15), Sale(20, 9, "c")});
  const Activity expected{
      .recency_days = 10, .orders = 1, .spend = 7, .refunds = 2, .visits = 1, .appointments = 1, .no_shows = 1};
  EXPECT_EQ(ActivityOf(ledger, Day(10), AsOf::Before(Day(20)), kCalendar), expected);
}

TEST(Properties, FeaturesMatchARecountAndIgnoreOrderAndTheFuture) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    std::vector<Event> events = RandomEvents(random, 60, 12);
    const auto day = static_cast<double>(random.Below(14));
    const Features expected = At(day, events);
    random.Shuffle(events);
    ASSERT_EQ(At(day, events), expected) << seed;
    std::erase_if(events, [&](const Event& event) { return event.time >= Day(day); });
    ASSERT_EQ(At(day, events), expected) << seed;

    std::set<uint64_t> orders, categories;
    Money net = 0;
    for (const Event& event : events) {
      if (event.kind == kPurchase) orders.insert(event.order ? event.order : event.time);
      if (event.kind != kRefund && event.category) categories.insert(event.category);
      net += event.kind == kRefund ? -event.amount : event.amount;
    }
    ASSERT_EQ(expected[kFrequency], orders.size());
    ASSERT_EQ(expected[kUniqueServices], categories.size());
    ASSERT_EQ(expected[kMonetary], ToUnits(net));
  }
}

TEST(Properties, RemovingRevisableFactsLeavesNoTrace) {
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    std::vector<Event> events = RandomEvents(random, 40, 6);
    for (int i = 20; i < 40; ++i) events[i].revision = 1;
    random.Shuffle(events);
    Ledger ledger = LedgerOf(events);
    for (const Event& event : events) {
      for (const Fact& fact : FactsOf(event, kCalendar)) {
        if (event.revision) ledger.Remove(fact);
      }
    }
    std::erase_if(events, [](const Event& event) { return event.revision > 0; });
    ASSERT_EQ(FeaturesOf(ledger, AsOf::Before(Day(9)), kCalendar), At(9, events)) << seed;
  }
}

TEST(Properties, FoldingIntoTotalsKeepsLaterFeatures) {
  int folds = 0;
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    std::vector<Event> events = RandomEvents(random, 300, 1000);
    Ledger ledger = LedgerOf(events);
    folds += FoldIntoTotals(ledger, Day(400), kCalendar);
    folds += FoldIntoTotals(ledger, Day(800), kCalendar);
    ASSERT_LT(ledger.facts().size(), 130);
    ASSERT_EQ(FeaturesOf(ledger, AsOf::Before(Day(890)), kCalendar), At(890, events)) << seed;
  }
  EXPECT_EQ(folds, 200);
}

TEST(CustomerTable, FindsShortAndLongIdsThroughGrowthAndErasure) {
  struct Customer {
    CustomerId id;
    uint32_t position = 0;
    int number = 0;
  };
  CustomerTable<Customer> table;
  const auto name = [](int i) { return std::string(i % 40, 'x') + std::to_string(i); };
  for (int i = 0; i < 5000; ++i) table.Insert(CustomerKey(name(i))).number = i;
  for (int i = 0; i < 5000; i += 2) table.Erase(*table.Find(CustomerKey(name(i))));
  for (int i = 0; i < 5000; ++i) {
    const Customer* found = table.Find(CustomerKey(name(i)));
    ASSERT_EQ(found ? found->number : -1, i % 2 ? i : -1);
  }
  EXPECT_EQ(table.size(), 2500);
}

}  // namespace
}  // namespace segue
