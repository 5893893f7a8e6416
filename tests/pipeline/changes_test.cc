#include <google/protobuf/util/json_util.h>

#include "pipeline/rig.h"
#include "segue/v1/records.pb.h"

namespace segue {
namespace {

// A CRM that starts from the announced segments and follows the changes.
class Follower {
 public:
  explicit Follower(Rig& rig) : rig_(rig), read_(rig.Read(rig.options.topics().changes()).size()) {
    rig.view->ledgers().ForEach(
        [&](const auto& customer) { segments[std::string(customer.id.view())] = customer.announced; });
  }

  // Checks that each change starts where the last one ended.
  std::vector<v1::Change> CatchUp() {
    std::vector<v1::Change> changes;
    const std::vector<std::string> all = rig_.Read(rig_.options.topics().changes());
    for (; read_ < all.size(); ++read_) {
      v1::Change& change = changes.emplace_back();
      EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(all[read_], &change).ok());
      EXPECT_EQ(std::exchange(segments[change.customer_id()], change.to_segment_id()), change.from_segment_id());
      ++causes[change.cause()];
    }
    return changes;
  }

  int Disagreements() {
    int count = 0;
    for (const auto& [id, answer] : rig_.Everyone()) count += segments[id] != answer.first;
    return count;
  }

  std::map<std::string, SegmentId> segments;
  std::map<v1::Change::Cause, int> causes;

 private:
  Rig& rig_;
  size_t read_;
};

SynthOptions RecentShop() { return {.customers = 400, .start = kNow - 202 * kDay, .days = 200}; }

// Two months of live events, with a restart midway.
void GoLive(Rig& rig) {
  for (int day = 0; day < 60; ++day) {
    rig.Run(kDay);
    rig.Produce(Sale(fmt::format("new{}", day % 20), rig.wall, 40 * day));
    rig.Settle();
    if (day == 30) rig.Restart();
  }
}

TEST(Changes, AHistoryLoadIsSilentAndThenTheStreamKeepsInStep) {
  Rig rig(1, {.shards = 3, .clock = {.dead_feed_after = 7 * kDay}});
  rig.Produce(RecentShop());
  rig.Settle();
  EXPECT_TRUE(rig.Read(rig.options.topics().changes()).empty());
  Follower crm(rig);
  EXPECT_EQ(crm.Disagreements(), 0);

  GoLive(rig);
  v1::Command refit;
  refit.mutable_refit();
  rig.Append(CommandMessage(rig.options.topics(), refit.SerializeAsString(), true));
  rig.Produce(Sale("new0", rig.wall, 0, R"(,"kind":"erase")"));
  rig.Settle();
  for (int day = 0; day < 10; ++day) rig.Run(kDay);
  crm.CatchUp();
  EXPECT_EQ(crm.Disagreements(), 0);
  EXPECT_EQ(crm.segments["new0"], kNoSegment);
  EXPECT_EQ(crm.causes[v1::Change::CAUSE_FIRST_SEEN], 20);
  EXPECT_EQ(crm.causes[v1::Change::CAUSE_ERASURE], 1);
  for (const auto cause : {v1::Change::CAUSE_EVENT, v1::Change::CAUSE_SILENCE, v1::Change::CAUSE_NEW_MODEL})
    EXPECT_GT(crm.causes[cause], 0) << cause;
}

TEST(Changes, AnEndlessTrickleOfStragglersHoldsUpNeitherLiveCustomersNorItself) {
  Rig rig(1, {.shards = 1});
  rig.Produce(RecentShop());
  rig.Settle();
  Follower crm(rig);
  for (int second = 0; second < 1300; second += 2) {
    rig.Produce(Sale(fmt::format("straggler{}", second), rig.wall - 100 * kDay));
    rig.Run(kSecond);
    for (int i = 0; i < 3; ++i) rig.Produce(Sale(fmt::format("live{}", second), rig.wall + i));
    rig.Run(kSecond);
    if (second % 100 != 0) continue;
    crm.CatchUp();
    ASSERT_NE(crm.segments[fmt::format("live{}", second)], kNoSegment);
  }
  EXPECT_NE(crm.segments["straggler0"], kNoSegment);
}

TEST(Changes, ACustomerWhoWaversOnABorderIsAnnouncedOnlyOnceSettled) {
  // The paper's model reads spending net of refunds, so a refund steps a customer straight back.
  Rig rig(1, {.shards = 1, .changes = {.margin = 0.2}});
  SettingsTable table;
  Declare(table, rig.train);
  Must(table.Set("model.algorithm=minibatch-kmeans"));
  rig.Restart();
  rig.Produce(SmallShop());
  rig.Settle();
  const Timestamp now = rig.as_of();
  const auto spend = [&](double amount) {
    rig.Produce(Sale("w", now, amount));
    rig.Settle();
    return rig.view->ledgers().Lookup("w", *rig.view->Now()).segment;
  };
  const SegmentId first = spend(1);
  Follower crm(rig);
  double step = 0.1;
  while (spend(step) == first) ASSERT_LT(step *= 1.1, 1e9);
  for (int i = 0; i < 3; ++i) {
    ASSERT_EQ(spend(-step), first);
    ASSERT_NE(spend(step), first);
  }
  EXPECT_TRUE(crm.CatchUp().empty());
  rig.Run(kDay);
  const std::vector<v1::Change> settled = crm.CatchUp();
  ASSERT_EQ(settled.size(), 1);
  EXPECT_EQ(settled[0].cause(), v1::Change::CAUSE_EVENT);
  EXPECT_EQ(crm.Disagreements(), 0);
}

}  // namespace
}  // namespace segue
