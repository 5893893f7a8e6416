#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include "train/lineage.h"
#include "train/names.h"
#include "train/profiles.h"
#include "train/shop.h"

namespace segue {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Segments 1, 2, ... followed by a model whose customers come from them as `rows` says.
v1::Model Successor(const std::vector<std::vector<int64_t>>& rows) {
  v1::Model before, after;
  Contingency flows;
  SegmentId last_id = 0;
  for (const auto& row : rows) {
    before.add_segments()->set_id(++last_id);
    flows.AppendRow(row);
  }
  for (size_t to = 0; to < flows.cols(); ++to) after.add_segments();
  CarryIds(before, flows, after, last_id);
  RecordLineage(before, flows, after);
  return after;
}

std::vector<SegmentId> Ids(const v1::Model& model) {
  std::vector<SegmentId> ids;
  for (const v1::Segment& segment : model.segments()) ids.push_back(segment.id());
  return ids;
}

TEST(Lineage, AMovedBorderKeepsIdsAndIsNoEvent) {
  const v1::Model model = Successor({{10, 90}, {100, 0}});
  EXPECT_THAT(Ids(model), ElementsAre(2, 1));
  EXPECT_EQ(model.lineage_size(), 0);
  EXPECT_DOUBLE_EQ(model.moved_share(), 0.05);
  EXPECT_DOUBLE_EQ(model.segments(0).origins(0).share(), 10.0 / 110);
}

TEST(Lineage, TheFirstModelHasNone) {
  Shop shop = ThreeGroups();
  Manager manager;
  manager.Run(shop, 1);
  EXPECT_GT(manager.models.at(0).segments_size(), 1);
  EXPECT_EQ(manager.models[0].lineage_size(), 0);
}

TEST(Lineage, RecordsSplitsAndMerges) {
  const v1::Model model = Successor({{40, 60, 0}, {0, 0, 70}, {0, 0, 30}});
  EXPECT_THAT(Ids(model), ElementsAre(4, 1, 2));
  ASSERT_EQ(model.lineage_size(), 2);
  EXPECT_EQ(model.lineage(0).kind(), v1::LineageEvent::KIND_SPLIT);
  EXPECT_THAT(model.lineage(0).to_segment_ids(), ElementsAre(4, 1));
  EXPECT_EQ(model.lineage(1).kind(), v1::LineageEvent::KIND_MERGE);
  EXPECT_THAT(model.lineage(1).from_segment_ids(), ElementsAre(2, 3));
}

TEST(Lineage, AnIdIsNotPassedToStrangers) {
  const v1::Model model = Successor({{100, 0, 10}, {0, 100, 10}, {5, 5, 1}});
  EXPECT_THAT(Ids(model), ElementsAre(1, 2, 4));
  ASSERT_EQ(model.lineage_size(), 2);
  EXPECT_EQ(model.lineage(0).kind(), v1::LineageEvent::KIND_BIRTH);
  EXPECT_THAT(model.lineage(1).from_segment_ids(), ElementsAre(3));
}

struct Crowd {
  int segment, customers;
  double recency, orders, spend;
};

std::vector<std::string> Names(const std::vector<Crowd>& crowds, v1::Model& model) {
  Snapshot snapshot;
  Labels labels;
  for (const Crowd& crowd : crowds) {
    while (model.segments_size() <= crowd.segment) model.add_segments();
    SnapshotRow row{.now = Features{crowd.recency, crowd.orders, crowd.spend, 500, crowd.spend / crowd.orders}};
    row.now[kAvgGapDays] = crowd.orders > 1 ? 30 : 0;
    snapshot.rows.insert(snapshot.rows.end(), crowd.customers, row);
    labels.insert(labels.end(), crowd.customers, crowd.segment);
  }
  ProfileSegments(snapshot, labels, {}, model);
  NameSegments(model);
  std::vector<std::string> names;
  for (const v1::Segment& segment : model.segments()) names.push_back(segment.name());
  return names;
}

TEST(Names, ComeFromProfilesAndChangeOnlyWhenClearlyUntrue) {
  v1::Model model;
  const auto with_big_spenders_away = [&](double days) {
    return Names({{0, 60, 10, 4, 200}, {1, 20, 300, 1, 190}, {2, 10, days, 5, 450}, {3, 10, 10, 4, 180}}, model);
  };
  EXPECT_THAT(with_big_spenders_away(65), ElementsAre("Active regulars", "Dormant one-time buyers",
                                                      "Lapsing big spenders", "Active regulars (lower spend)"));
  EXPECT_EQ(model.segments(2).profile().sentence(),
            "Typically last seen 65 days ago, with 5 orders and 450 spent in 500 days as a customer.");
  EXPECT_EQ(with_big_spenders_away(55)[2], "Lapsing big spenders");
  EXPECT_EQ(with_big_spenders_away(20)[2], "Active big spenders");
}

TEST(Names, LeaveOutAWordThatIsFalseOfMany) {
  v1::Model model;
  EXPECT_EQ(Names({{0, 90, 10, 4, 200}, {1, 7, 10, 5, 450}, {1, 3, 370, 5, 450}}, model)[1], "Big spenders");
}

TEST(Names, CoverALongSpreadOfSilenceWithOneWord) {
  v1::Model model;
  EXPECT_EQ(Names({{0, 90, 10, 4, 200}, {1, 7, 50, 1, 190}, {1, 3, 370, 1, 190}}, model)[1],
            "Inactive one-time buyers");
}

class Commands : public testing::Test {
 protected:
  v1::AuditEntry Send(Manager& manager, const std::string& text) {
    v1::Command command;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &command));
    Trainer& trainer = manager.trainer;
    return manager
        .Record(command.has_refit() ? trainer.Refit({}, shop_.latest(), command) : trainer.Apply(command, shop_.now()))
        .audit.at(0);
  }

  Shop shop_ = ThreeGroups(100);
};

TEST_F(Commands, APinHoldsTheModelUntilItEnds) {
  Manager manager({"gate.policy=always", "gate.form=same-snapshot"});
  EXPECT_FALSE(Send(manager, "pin {}").applied());
  manager.Run(shop_, 1);
  EXPECT_TRUE(Send(manager, "pin { until_ms: " + std::to_string(shop_.now() + 3 * Shop::kWindow) + " }").applied());
  EXPECT_EQ(manager.Run(shop_, 2), 0);
  EXPECT_EQ(manager.verdicts.back().ruling(), v1::RULING_PINNED);
  EXPECT_THAT(Send(manager, "refit {}").message(), HasSubstr("unpin it first"));
  EXPECT_FALSE(manager.trainer.StartOver());
  EXPECT_EQ(manager.models.size(), 1);
  EXPECT_EQ(manager.Run(shop_, 1), 1);
  EXPECT_FALSE(Send(manager, "unpin {}").applied());
}

TEST_F(Commands, ARollBackIsANewVersionThatKeepsOperatorsNames) {
  Manager manager({"gate.policy=always", "gate.form=same-snapshot", "model.algorithm=kmeans", "model.k=3"});
  manager.Run(shop_, 3);
  const std::vector<SegmentId> before = SegmentsOf(manager.models.back(), shop_.latest());
  EXPECT_TRUE(Send(manager, "rename { segment_id: 2 name: ' VIPs ' }").applied());
  EXPECT_EQ(SegmentsOf(manager.models.back(), shop_.latest()), before);
  EXPECT_EQ(manager.models.back().segmenter_version(), 3);
  EXPECT_FALSE(Send(manager, "rename { segment_id: 1 name: 'vips' }").applied());
  EXPECT_FALSE(Send(manager, "rename { segment_id: 1 name: 'two\\nlines' }").applied());
  EXPECT_FALSE(Send(manager, "rename { segment_id: 9 name: 'Nobody' }").applied());
  EXPECT_FALSE(Send(manager, "roll_back { version: 9 }").applied());

  EXPECT_EQ(Send(manager, "roll_back {}").model_version(), 5);
  EXPECT_EQ(manager.models.back().segmenter_version(), 2);
  EXPECT_EQ(Send(manager, "roll_back {}").model_version(), 6);
  const v1::Model restored = manager.models.back();
  EXPECT_EQ(SegmentsOf(restored, shop_.latest()), SegmentsOf(manager.models[0], shop_.latest()));
  EXPECT_EQ(Model::FromProto(restored).value()->NameOf(2), "VIPs");
  for (const v1::Segment& segment : restored.segments()) {
    double total = 0;
    for (const v1::Origin& origin : segment.origins()) total += origin.share();
    EXPECT_NEAR(total, 1, 1e-6);
  }
  manager.Run(shop_, 1);
  EXPECT_EQ(Model::FromProto(manager.models.back()).value()->NameOf(2), "VIPs");
  EXPECT_TRUE(Send(manager, "rename { segment_id: 2 }").applied());
  EXPECT_THAT(Model::FromProto(manager.models.back()).value()->NameOf(2), testing::Not(testing::AnyOf("VIPs", "")));
}

TEST_F(Commands, ACandidateWaitsForApproval) {
  Manager manager({"gate.policy=always", "gate.form=same-snapshot", "gate.manual_approval=true"});
  EXPECT_EQ(manager.Run(shop_, 2), 1);
  EXPECT_EQ(manager.verdicts.back().ruling(), v1::RULING_AWAITING_APPROVAL);
  EXPECT_TRUE(Send(manager, "reject {}").applied());
  EXPECT_FALSE(Send(manager, "approve {}").applied());
  EXPECT_EQ(manager.Run(shop_, 1), 0);
  const std::string proposed = manager.trainer.proposal()->segmenter().SerializeAsString();
  EXPECT_TRUE(Send(manager, "approve {}").applied());
  EXPECT_EQ(manager.models.back().segmenter().SerializeAsString(), proposed);
  EXPECT_EQ(manager.trainer.proposal(), nullptr);
}

TEST_F(Commands, StartingOverLetsTheNextModelInAndKeepsCounting) {
  Manager manager({"gate.policy=static"});
  manager.Run(shop_, 2);
  EXPECT_TRUE(manager.trainer.StartOver());
  EXPECT_EQ(manager.Run(shop_, 2), 1);
  EXPECT_EQ(manager.models.back().version(), 2);
  EXPECT_FALSE(manager.trainer.Restore("not a state", {}).ok());
}

}  // namespace
}  // namespace segue
