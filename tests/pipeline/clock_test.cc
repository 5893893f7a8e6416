#include "pipeline/rig.h"

namespace segue {
namespace {

void Daily(Rig& rig, int first_day, int days, int partition = 0) {
  for (int day = first_day; day < first_day + days; ++day)
    rig.Produce(Sale(fmt::format("c{}", day % 7), k2011 + day * kDay), partition);
}

TEST(Clock, AReplayedHistoryStaysAtItsLastEventDespiteAnEmptyPartition) {
  Rig rig(2);
  Daily(rig, 0, 120);
  rig.Settle();
  rig.Run(kDay);
  EXPECT_EQ(rig.as_of(), k2011 + 119 * kDay);
  EXPECT_EQ(rig.state().clock.clock(), k2011 + 118 * kDay);
  EXPECT_EQ(rig.state().chronicle.verdicts.size(), 4);
  EXPECT_FALSE(rig.state().clock.dead_feed());
}

TEST(Clock, APartitionWhoseRecordsLandAMomentLaterIsNotLate) {
  Rig rig(2);
  rig.Settle();
  Daily(rig, 0, 120, 0);
  rig.Run();
  rig.Run(2 * kSecond);
  Daily(rig, 0, 120, 1);
  rig.Settle();
  EXPECT_EQ(rig.state().clock.late_events(), 0);
  EXPECT_EQ(rig.state().chronicle.verdicts.size(), 4);
}

TEST(Clock, ASlowPartitionHoldsWindowsOpenForAsLongAsItIsBusy) {
  Rig rig(2);
  Daily(rig, 0, 120, 0);
  for (int day = 0; day < 120; ++day) {
    Daily(rig, day, 1, 1);
    rig.Run(kSecond);
    ASSERT_LE(rig.state().clock.clock(), k2011 + day * kDay);
  }
  EXPECT_EQ(rig.state().clock.late_events(), 0);
}

TEST(Clock, AWildTimestampInAReplayMovesNothing) {
  for (const Timestamp wild : {k2011 + 10 * 365 * kDay, kNow}) {
    for (const int after : {110, 120}) {
      Rig rig;
      Daily(rig, 0, after);
      for (int line = 0; line < 5; ++line) rig.Produce(Sale("c1", wild, line));
      Daily(rig, after, 120 - after);
      rig.Settle();
      EXPECT_EQ(rig.as_of(), k2011 + 119 * kDay);
      EXPECT_EQ(rig.FeaturesFor("c1")[kFrequency], 17);
      EXPECT_EQ(rig.state().clock.late_events(), 0);
    }
  }
}

TEST(Clock, NeitherDoAFewThatSortingHasPutAtTheEndOfAFile) {
  for (const int days : {90, 1000}) {
    for (const Timestamp wild : {k2011 + (days + 290) * kDay, kNow - 3 * kMinute}) {
      std::vector<Event> events;
      events.reserve(days + 3);
      for (int day = 0; day < days; ++day)
        events.push_back({.customer_id = "a", .time = k2011 + day * kDay, .id = day + 1U});
      for (int i = 0; i < (wild < kNow - kDay ? 3 : 1); ++i)
        events.push_back({.customer_id = "b", .time = wild + i * kDay});
      Rig rig;
      Must(ForEachPack(events, [&](std::string packed, size_t) {
        rig.Append(PackMessage(rig.options.topics(), std::move(packed)));
        return absl::OkStatus();
      }));
      rig.Append(EndMarkMessage(rig.options.topics()));
      rig.Settle();
      EXPECT_EQ(rig.as_of(), k2011 + (days - 1) * kDay);
    }
  }
}

TEST(Clock, ABusinessThatReopensAfterALongClosureIsFollowed) {
  Rig rig;
  Daily(rig, 0, 120);
  Daily(rig, 400, 10);
  rig.Settle();
  EXPECT_EQ(rig.as_of(), k2011 + 409 * kDay);
}

TEST(Clock, AnEventHoursAheadIsSeenWhenItsTimeComes) {
  Rig rig;
  rig.Produce(Sale("a", kNow));
  rig.Produce(Sale("b", kNow + 23 * kHour));
  rig.Settle();
  EXPECT_LT(rig.as_of(), kNow + 11 * kMinute);
  for (int step = 0; step < 47; ++step) rig.Run(30 * kMinute);
  EXPECT_EQ(rig.FeaturesFor("b")[kFrequency], 1);
}

TEST(Clock, AFarFutureEventIsRejected) {
  Rig rig;
  for (const Timestamp time : {kNow, Timestamp{4070908800000}, kNow + 1}) rig.Produce(Sale("a", time));
  rig.Settle();
  EXPECT_EQ(rig.as_of(), kNow + 1);
  EXPECT_EQ(rig.state().clock.rejects().at("future_time"), 1);
  EXPECT_EQ(rig.Read(rig.options.topics().rejects()).size(), 1);
}

TEST(Clock, OneLiveEventAfterAHistoryIsSeenAtOnce) {
  Rig rig;
  Daily(rig, 0, 120);
  rig.Settle();
  rig.Produce(Sale("c1", rig.wall));
  rig.Run();
  EXPECT_EQ(rig.FeaturesFor("c1")[kRecencyDays], 0);
  rig.Settle();
  EXPECT_EQ(rig.state().chronicle.verdicts.size(), 5) << "the empty years neither train nor gate";
}

TEST(Clock, AQuietLiveFeedFollowsTheWallClockUntilItSeemsDead) {
  Rig rig;
  for (int i = 0; i < 5; ++i) {
    rig.Produce(Sale("a", rig.wall));
    rig.Run();
    rig.Run(2 * kHour);
  }
  EXPECT_EQ(rig.as_of(), rig.wall);
  for (int hour = 0; hour < 10; ++hour) rig.Run(kHour);
  EXPECT_TRUE(rig.state().clock.dead_feed());
  EXPECT_EQ(rig.FeaturesFor("a")[kRecencyDays], 0.25) << "held at three times the longest gap";
  rig.Produce(Sale("b", rig.wall));
  rig.Settle();
  EXPECT_FALSE(rig.state().clock.dead_feed());
}

TEST(Clock, ABookingWithOnlyASlotIsNoSignOfThePresent) {
  Rig rig;
  Daily(rig, 0, 3);
  rig.Produce(fmt::format(R"({{"customer_id":"c1","kind":"booking","time":"{0}","scheduled_at":"{0}"}})",
                          FormatTime(k2011 + 90 * kDay)));
  rig.Settle();
  EXPECT_TRUE(rig.state().clock.rejects().empty());
  EXPECT_EQ(rig.as_of(), k2011 + 2 * kDay);
}

TEST(Clock, ALateEventUpdatesItsLedgerAndNoModel) {
  Rig rig;
  Daily(rig, 0, 120);
  rig.Settle();
  const size_t verdicts = rig.state().chronicle.verdicts.size();
  rig.Produce(Sale("late", k2011, 25));
  rig.Settle();
  EXPECT_EQ(rig.FeaturesFor("late")[kMonetary], 25);
  EXPECT_EQ(rig.state().clock.late_events(), 1);
  EXPECT_EQ(rig.state().chronicle.verdicts.size(), verdicts);
}

std::vector<std::string> Models(const Rig& rig) {
  std::vector<std::string> models;
  for (const auto& model : rig.state().chronicle.models) models.push_back(model->proto().SerializeAsString());
  return models;
}

TEST(OneAnswer, WhateverThePartitionsShardsAndRestarts) {
  Rig plain(1, {.shards = 1, .sample = 150});
  plain.Produce(SmallShop());
  plain.Settle();
  ASSERT_FALSE(Models(plain).empty());
  Rig spread(12, {.shards = 5, .sample = 150});
  for (int day = 0; day < 200; day += 40) {
    spread.Produce(SmallShop(), k2011 + day * kDay, k2011 + (day + 40) * kDay);
    spread.Settle();
    spread.Restart();
  }
  spread.Settle();
  EXPECT_EQ(Models(spread), Models(plain));
  EXPECT_EQ(spread.Everyone(), plain.Everyone());
}

TEST(OneAnswer, WhenHistoryComesAfterTheFirstLiveEvent) {
  Rig history_first, live_first;
  history_first.Produce(SmallShop());
  history_first.Settle();
  for (Rig* rig : {&history_first, &live_first}) {
    rig->wall = kNow + kHour;
    rig->Produce(Sale("live", rig->wall));
    rig->Settle();
  }
  live_first.Produce(SmallShop());
  live_first.Settle();
  ASSERT_FALSE(Models(live_first).empty());
  EXPECT_EQ(Models(live_first), Models(history_first));
}

}  // namespace
}  // namespace segue
