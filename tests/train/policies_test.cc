#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "train/algorithms.h"
#include "train/shop.h"

namespace segue {
namespace {

using ::testing::ElementsAre;

class PublishedAlgorithm : public testing::TestWithParam<std::string> {
 protected:
  static Manager ManagerWith(std::vector<std::string> assignments) {
    assignments.insert(assignments.end(), {"model.algorithm=" + GetParam(), "model.describe=false"});
    return Manager(assignments);
  }
  // The windows, from 0, at whose close a segmenter was deployed.
  static std::vector<int> Deployments(const std::vector<std::string>& assignments) {
    Shop shop = ThreeGroups(100);
    Manager manager = ManagerWith(assignments);
    std::vector<int> windows;
    for (int window = 0; window < 6; ++window) {
      if (manager.Close(shop.Next()).accepted()) windows.push_back(window);
    }
    return windows;
  }
};

TEST_P(PublishedAlgorithm, UngatedPoliciesFollowTheirSchedules) {
  EXPECT_THAT(Deployments({"gate.policy=static"}), ElementsAre(0));
  EXPECT_THAT(Deployments({"gate.policy=periodic", "gate.form=same-snapshot"}), ElementsAre(0, 4));
  EXPECT_THAT(Deployments({"gate.policy=periodic"}), ElementsAre(0, 5));
  EXPECT_THAT(Deployments({"gate.policy=always", "gate.form=same-snapshot"}), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(Deployments({"gate.policy=incremental"}), ElementsAre(0, 2, 3, 4, 5));
}

TEST_P(PublishedAlgorithm, KeepsTheFirstScalerAndK) {
  Shop shop = ThreeGroups(100);
  Manager manager = ManagerWith({"gate.policy=always", "gate.form=same-snapshot"});
  manager.Run(shop, 4);
  const v1::Segmenter& first = manager.models.front().segmenter();
  const v1::Segmenter& last = manager.models.back().segmenter();
  ASSERT_EQ(last.axes_size(), 3);
  for (int axis = 0; axis < 3; ++axis) EXPECT_EQ(last.axes(axis).DebugString(), first.axes(axis).DebugString());
  EXPECT_EQ(last.clusters(), first.clusters());
  EXPECT_NE(last.prototypes(0), first.prototypes(0));
}

TEST_P(PublishedAlgorithm, TheIncrementalPolicyContinuesTheIncumbent) {
  Shop shop = ThreeGroups(100);
  Manager manager = ManagerWith({"gate.policy=incremental", "gate.form=same-snapshot"});
  manager.Run(shop, 3);
  EXPECT_EQ(manager.verdicts.back().candidates(0).variant(), "partial fit");
  double absorbed = 0;
  for (const double weight : manager.models.back().segmenter().weights()) absorbed += weight;
  if (GetParam() == "kmeans") {
    EXPECT_EQ(absorbed, 300);
  } else {
    EXPECT_GE(absorbed, 900);
  }
}

TEST_P(PublishedAlgorithm, TheTemporalFormFitsThenJudgesThenLooksBack) {
  Shop shop = ThreeGroups(100);
  Manager manager = ManagerWith({"gate.trigger=off"});
  manager.Run(shop, 5);
  for (size_t t = 1; t + 2 < manager.verdicts.size(); ++t) {
    const v1::Verdict& gate = manager.verdicts[t + 1];
    const v1::Verdict& after = manager.verdicts[t + 2];
    ASSERT_EQ(gate.candidates_size(), 1);
    EXPECT_EQ(gate.candidates(0).fitted_at_ms(), manager.verdicts[t].as_of_ms());
    EXPECT_EQ(after.hindsight().judged_at_ms(), gate.as_of_ms());
    EXPECT_EQ(after.hindsight().accepted(), gate.accepted());
    const v1::Score& winner = gate.accepted() ? after.hindsight().candidate() : after.hindsight().kept();
    EXPECT_EQ(winner.silhouette(), after.incumbent().silhouette());
  }
}

TEST_P(PublishedAlgorithm, FitsOnlyWhenTheTriggerFires) {
  Shop shop = ThreeGroups(100);
  Manager manager = ManagerWith({"gate.form=same-snapshot"});
  manager.Run(shop, 6);
  for (const v1::Verdict& verdict : std::span(manager.verdicts).subspan(1)) {
    EXPECT_EQ(verdict.candidates_size(), verdict.trigger().fired() ? 1 : 0);
    EXPECT_EQ(verdict.trigger().current(), verdict.incumbent().silhouette());
    EXPECT_EQ(verdict.trigger().initial(), manager.verdicts[0].deployed().silhouette());
  }
}

TEST_P(PublishedAlgorithm, WindowLocalFeaturesCountNewReturningAndInactiveCustomers) {
  Shop shop = ThreeGroups(100);
  Manager manager = ManagerWith({"model.window_local=true"});
  manager.Run(shop, 2);
  shop.Add(40, {1, 50});
  const v1::Verdict verdict = manager.Close(shop.Next());
  const auto silent = std::ranges::count(shop.latest().rows, 0, [](const auto& row) { return row.window.orders; });
  EXPECT_GT(silent, 50);
  EXPECT_EQ(verdict.inactive_customers(), silent);
  EXPECT_EQ(verdict.new_customers(), 40);
  EXPECT_EQ(verdict.returning_customers(), 300 - silent);
  const v1::Score& score = verdict.incumbent();
  EXPECT_NEAR((40 * score.new_silhouette() + (300 - silent) * score.returning_silhouette()) / (340 - silent),
              score.silhouette(), 1e-5);
  EXPECT_EQ(Model::FromProto(manager.models.back()).value()->local_window(), Shop::kWindow);
}

INSTANTIATE_TEST_SUITE_P(Each, PublishedAlgorithm, testing::Values("minibatch-kmeans", "kmeans", "birch"));

TEST(Cost, IsACountUnlessTimeIsAskedFor) {
  const auto cost = [](const std::string& measure) {
    Shop shop = ThreeGroups(100);
    Manager manager({"model.algorithm=kmeans", "gate.trigger=off", "gate.cost=" + measure});
    manager.Run(shop, 3);
    const v1::Contender& contender = manager.verdicts.back().candidates(0);
    EXPECT_EQ(contender.normalized_cost(), 1);
    return contender.cost();
  };
  EXPECT_EQ(cost("work"), cost("work"));
  EXPECT_NE(cost("time"), cost("work"));
}

TEST(Drift, AlarmsOnTheFeaturesThatChanged) {
  Shop shop;
  shop.Add(600, {3, 50});
  Manager manager;
  manager.Run(shop, 12);
  EXPECT_FALSE(manager.verdicts.back().drift_alarm());
  shop.Change(0, 600, {3, 100});
  const v1::Verdict verdict = manager.Close(shop.Next());
  std::vector<std::string> alarms;
  for (const v1::FeatureDrift& drift : verdict.drift()) {
    if (drift.alarm()) alarms.push_back(drift.feature());
  }
  EXPECT_THAT(alarms, ElementsAre("avg_spending", "spend_30d", "window_basket"));
  EXPECT_THAT(verdict.sentence(), testing::EndsWith("Drift in avg_spending, spend_30d, window_basket."));
}

TEST(Settings, RefuseAnUnknownOrRepeatedFeature) {
  TrainOptions options;
  SettingsTable table;
  Declare(table, options);
  EXPECT_THAT(std::string(table.Set("model.features=recency").message()), testing::HasSubstr("recency_days"));
  EXPECT_FALSE(table.Set("model.features=frequency,frequency").ok());
  EXPECT_TRUE(table.Set("model.features=recency_days,frequency").ok());
  EXPECT_THAT(options.features, ElementsAre(kRecencyDays, kFrequency));
}

}  // namespace
}  // namespace segue
