#include <gmock/gmock.h>

#include "base/random.h"
#include "pipeline/rig.h"
#include "pipeline/seen_events.h"
#include "store/privacy.h"

namespace segue {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

std::string Erasure(const std::string& customer, Timestamp time) {
  return Sale(customer, time, 0, R"(,"kind":"erase")");
}

TEST(SeenEvents, IdenticalEventsCountAsTheirMostNumerousOrigin) {
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const size_t identified = random.Below(40), streamed = random.Below(40), filed = random.Below(40);
    const Event sale{.customer_id = "a", .time = k2011, .amount = 5};
    std::vector<Event> events(streamed, sale);
    for (int copy = 0; copy < 2; ++copy) {
      for (size_t i = 1; i <= identified; ++i) events.emplace_back(sale).id = HashName(std::to_string(i));
      for (size_t i = 1; i <= filed; ++i) events.emplace_back(sale).occurrence = i;
    }
    random.Shuffle(events);
    SeenEvents seen;
    const auto admitted = std::ranges::count_if(events, [&](const Event& event) { return seen.Admit(event).is_new; });
    ASSERT_EQ(admitted, std::max({identified, streamed, filed})) << seed;
  }
}

TEST(Ledgers, ARetryWithANewTimestampCountsOnceEvenAcrossARestart) {
  Rig rig;
  rig.Produce(Sale("a", k2011, 10, R"(,"event_id":"e1")"));
  rig.Settle();
  rig.Restart();
  rig.Produce(Sale("a", k2011 + 40 * kDay, 10, R"(,"event_id":"e1")"));
  rig.Settle();
  EXPECT_EQ(rig.FeaturesFor("a")[kMonetary], 10);
}

TEST(Ledgers, TheFirstCurrencyHoldsAcrossRestarts) {
  Rig rig;
  rig.Produce(Sale("a", k2011, 10, R"(,"currency":"EUR")"));
  rig.Settle();
  rig.Restart();
  rig.Produce(Sale("a", k2011 + 1, 1000, R"(,"currency":"JPY")"));
  rig.Produce(Sale("a", k2011 + 2, 5, R"(,"currency":"EUR")"));
  rig.Settle();
  EXPECT_EQ(rig.FeaturesFor("a")[kMonetary], 15);
  EXPECT_THAT(rig.Read(rig.options.topics().rejects()), Contains(HasSubstr("JPY")));
}

TEST(Erasure, LeavesNoIdInTheLedgersAndSurvivesReplaysAndRestarts) {
  Rig rig;
  const auto produce_history = [&] {
    rig.Produce(Sale("stays", k2011, 1, R"(,"event_id":"1")"));
    rig.Produce(Sale("forget-me", k2011 + kHour, 7, R"(,"event_id":"2")"));
    rig.Produce(Erasure("forget-me", k2011));
    rig.Settle();
  };
  produce_history();
  EXPECT_EQ(rig.view->ledgers().size(), 1);
  rig.Run(kHour);
  rig.Run(kHour);
  for (int shard = 0; shard < rig.options.shards; ++shard) {
    for (const Partition& partition : {rig.options.topics().ledgers(shard), rig.options.topics().routed(shard)}) {
      EXPECT_THAT(rig.Read(partition), Not(Contains(HasSubstr("forget-me"))));
    }
  }
  rig.Restart();
  produce_history();
  EXPECT_EQ(rig.view->ledgers().size(), 1);
  EXPECT_EQ(rig.FeaturesFor("stays")[kMonetary], 1);

  rig.Produce(Sale("forget-me", k2011 + kDay, 3));
  produce_history();
  EXPECT_EQ(rig.FeaturesFor("forget-me")[kMonetary], 3) << "a customer who comes back starts afresh";
}

TEST(Erasure, TakesFutureBookingsWithItAndBlocksNoLaterPurchase) {
  Rig rig;
  const std::string booking = Sale(
      "a", kNow + 90 * kDay, 0, fmt::format(R"(,"kind":"booking","scheduled_at":"{}")", FormatTime(kNow + 90 * kDay)));
  for (const std::string& record : {booking, Erasure("a", kNow), booking}) rig.Produce(record);
  rig.Settle();
  EXPECT_EQ(rig.view->ledgers().size(), 0);
  rig.Produce(Sale("a", rig.wall));
  rig.Settle();
  EXPECT_EQ(rig.FeaturesFor("a")[kMonetary], 10);
}

TEST(Checkpoints, ChangeNoAnswerForAFollowerALaggardOrANewcomer) {
  Rig reference(1, {.shards = 1});
  Rig rig(1, {.shards = 1, .trim_delay = 0, .privacy = {.purge_after = 0}});
  View laggard(*rig.log, rig.options);
  for (Rig* each : {&reference, &rig}) {
    for (int step = 0; step < 6; ++step) {
      each->Produce({.customers = 2500, .start = k2011, .days = 60}, k2011 + 10 * step * kDay,
                    k2011 + 10 * (step + 1) * kDay);
      each->Produce(Sale(fmt::format("brief{}", step), k2011));
      each->Produce(Erasure(fmt::format("brief{}", step), k2011));
      each->Settle();
      while (each == &rig && step == 0 && Must(laggard.Follow(0))) continue;
    }
  }
  EXPECT_GT(Must(rig.log->Offsets(rig.options.topics().ledgers().topic))[0].start, 0);
  EXPECT_EQ(rig.Everyone(), reference.Everyone());

  const int64_t known = laggard.ledgers().size();
  EXPECT_TRUE(absl::IsOutOfRange(laggard.Follow(0).status()));
  EXPECT_EQ(laggard.ledgers().size(), known) << "it answers from what it has while it loads again";
  while (Must(laggard.Follow(0))) continue;
  EXPECT_EQ(laggard.ledgers().size(), reference.view->ledgers().size());

  rig.Restart();
  rig.Produce({.customers = 2500, .start = k2011, .days = 60});
  rig.Settle();
  EXPECT_EQ(rig.Everyone(), reference.Everyone());
}

size_t StoredBytes(const Rig& rig) {
  size_t bytes = 0;
  for (const std::string& value : rig.Read(rig.options.topics().ledgers())) bytes += value.size();
  return bytes;
}

TEST(Retention, KeepsFeaturesExactAndStoredStateFlatOverYears) {
  Rig keeps_all(1, {.shards = 1});
  Rig folds(1, {.shards = 1, .fact_retention = 180 * kDay, .trim_delay = 0});
  std::vector<size_t> sizes;
  for (int month = 0; month < 48; ++month) {
    for (Rig* rig : {&keeps_all, &folds}) {
      for (int i = 0; i < 300; ++i)
        rig->Produce(Sale(std::to_string(i % 40), k2011 + month * 30 * kDay + i * 2 * kHour, 1 + i % 40,
                          fmt::format(R"(,"order_id":"{}-{}")", month, i)));
      rig->Settle();
    }
    sizes.push_back(StoredBytes(folds));
  }
  EXPECT_LT(sizes[47], 1.1 * sizes[15]);
  EXPECT_LT(sizes[47], StoredBytes(keeps_all) / 3);
  EXPECT_EQ(folds.Everyone(), keeps_all.Everyone());

  folds.Produce(Sale("1", k2011, 99));
  folds.Settle();
  EXPECT_EQ(folds.Everyone(), keeps_all.Everyone());
  EXPECT_THAT(folds.Read(folds.options.topics().rejects()), Contains(HasSubstr("expired")));
}

TEST(Pseudonyms, AreAllThatTheLedgersHold) {
  const std::string key = "a key of some length";
  Rig rig(1, {.shards = 1, .privacy = {.key = key, .pseudonyms = true}});
  rig.Produce(Sale("someone@example.com", k2011));
  rig.Settle();
  EXPECT_EQ(rig.FeaturesFor(Pseudonym(key, "someone@example.com"))[kMonetary], 10);
  EXPECT_THAT(rig.Read(rig.options.topics().ledgers()), Not(Contains(HasSubstr("someone"))));
  rig.Produce(Erasure(Pseudonym(key, "someone@example.com"), k2011));
  rig.Settle();
  EXPECT_EQ(rig.view->ledgers().size(), 0);
}

TEST(Deployment, ASettingThatStateCannotFollowIsRefusedWithTheWayOut) {
  Rig rig;
  PipelineOptions changed = rig.options;
  changed.window = 7 * kDay;
  EXPECT_THAT(std::string(OpenDeployment(*rig.log, changed, {}).message()),
              testing::AllOf(HasSubstr("window is 7d"), HasSubstr("30d"), HasSubstr("new topic_prefix")));
  changed.topic_prefix = "second";
  EXPECT_TRUE(OpenDeployment(*rig.log, changed, {}).ok());
}

TEST(View, KeepsTheLastGoodModelWhenACorruptOneArrives) {
  Rig rig;
  rig.Produce(SmallShop(100));
  rig.Settle();
  const auto before = rig.Everyone();
  v1::Model broken = rig.view->Now()->model->proto();
  broken.set_version(99);
  broken.mutable_segmenter()->mutable_prototypes()->RemoveLast();
  wire::Stored stored;
  stored.set_model(broken.SerializeAsString());
  rig.Append(StoredMessage(rig.options.topics().models(), stored, "broken"));
  rig.Append({rig.options.topics().models(), "garbage", "not a record"});
  for (int run = 0; run < 2; ++run) {
    rig.Settle();
    EXPECT_EQ(rig.state().bad_records, 2);
    EXPECT_EQ(rig.Everyone(), before);
    rig.Restart();
  }
}

TEST(View, ScansVisitEveryoneOnceWhereverTheyStop) {
  Rig rig;
  rig.Produce(SmallShop(40));
  rig.Settle();
  for (const size_t page : {1, 7, 1000}) {
    std::map<std::string, int> visits;
    for (std::optional<LedgerView::Cursor> cursor = 0; cursor;) {
      size_t seen = 0;
      cursor = rig.view->ledgers().Scan(*cursor, 50, [&](const LedgerView::Customer& customer) {
        ++visits[std::string(customer.id.view())];
        return ++seen < page;
      });
    }
    EXPECT_EQ(visits.size(), rig.view->ledgers().size());
    EXPECT_THAT(visits, testing::Each(testing::Pair(testing::_, 1)));
  }
}

}  // namespace
}  // namespace segue
