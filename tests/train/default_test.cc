#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "train/shop.h"

namespace segue {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

std::vector<v1::Notice::Kind> Kinds(const google::protobuf::RepeatedPtrField<v1::Notice>& notices) {
  std::vector<v1::Notice::Kind> kinds;
  for (const v1::Notice& notice : notices) kinds.push_back(notice.kind());
  return kinds;
}

// A window whose rows are made by `fill`, which is given each one's number.
template <typename Fill>
std::shared_ptr<const Snapshot> Window(int number, size_t customers, Fill fill) {
  Snapshot snapshot{number * Shop::kWindow, (number + 1) * Shop::kWindow, static_cast<int64_t>(customers)};
  for (size_t row = 0; row < customers; ++row) fill(row, snapshot.rows.emplace_back(SnapshotRow{row, number > 0}));
  return std::make_shared<const Snapshot>(std::move(snapshot));
}

Features Buyer(double recency, double orders, double basket) {
  Features features{recency, orders, orders * basket, recency + 100, basket};
  return features;
}

TEST(Default, StartsFromGeometryAndSaysSoThenLearnsToForesee) {
  Shop shop = ThreeGroups();
  Manager manager;
  manager.Run(shop, 5);
  EXPECT_TRUE(manager.verdicts.front().geometry_fallback());
  EXPECT_THAT(manager.verdicts.front().sentence(), HasSubstr("geometry alone"));
  EXPECT_FALSE(manager.models.front().segmenter().has_forecast());
  EXPECT_EQ(manager.verdicts.back().outcome(), "spend");
  EXPECT_GT(manager.verdicts.back().deployed().foresight(), 0.75);
  EXPECT_THAT(manager.verdicts.back().notices(), IsEmpty());
}

TEST(Default, ASteadyPopulationKeepsItsModel) {
  Shop shop = ThreeGroups();
  Manager manager;
  manager.Run(shop, 6);
  EXPECT_LE(manager.Run(shop, 20), 1);
}

TEST(Default, AdoptsASplitWithinThreeWindows) {
  Shop shop = ThreeGroups(400);
  Manager manager;
  manager.Run(shop, 10);
  Manager frozen({"gate.policy=static"});
  ASSERT_TRUE(frozen.trainer.Restore(manager.trainer.Save(), manager.models).ok());
  shop.Change(0, 200, {6, 20'000});
  int accepted = 0;
  for (int window = 0; window < 4; ++window) {
    const bool replaced = manager.Close(shop.Next()).accepted();
    accepted += replaced && (window == 1 || window == 2);
    frozen.Close(shop.history());
  }
  EXPECT_GE(accepted, 1);
  EXPECT_GT(manager.verdicts.back().incumbent().foresight(), frozen.verdicts.back().incumbent().foresight());
}

TEST(Default, ClaimsNothingOnNoise) {
  Random random(3);
  const auto draw = [&] { return std::exp(3 + 0.5 * random.Normal()); };
  std::vector<std::shared_ptr<const Snapshot>> history;
  Manager manager;
  for (int number = 0; number < 8; ++number) {
    history.push_back(Window(number, 1000, [&](size_t, SnapshotRow& row) {
      const double orders = draw();
      row.before = Buyer(draw(), draw(), draw());
      row.now = Buyer(draw(), orders, draw() / orders);
      row.window.spend = random.Uniform() < 0.5 ? draw() : 0;
    }));
    const v1::Verdict verdict = manager.Close(history);
    EXPECT_TRUE(verdict.geometry_fallback());
    EXPECT_THAT(Kinds(verdict.notices()),
                IsSupersetOf({v1::Notice::KIND_NO_STRUCTURE, v1::Notice::KIND_NO_OUTCOME_SIGNAL}));
  }
}

TEST(Default, ForeseesVisitsWithoutPricesAndNoShowsOnRequest) {
  for (const std::string outcome : {"auto", "no-shows"}) {
    Random random(4);
    std::vector<std::shared_ptr<const Snapshot>> history;
    Manager manager({"model.outcome=" + outcome});
    for (int number = 0; number < 4; ++number) {
      history.push_back(Window(number, 800, [&](size_t customer, SnapshotRow& row) {
        // Only the lead time tells who will stay away, and only recency who will book.
        row.now[kRecencyDays] = row.now[kTenureDays] = static_cast<double>(customer % 50);
        row.now[kNumAppointments] = static_cast<double>(1 + customer % 7);
        row.now[kAvgLeadDays] = customer % 3 == 0 ? 40 : 2;
        row.before = row.now;
        row.window.appointments = random.Uniform() < (customer % 50 < 20 ? 0.9 : 0.2);
        row.window.no_shows = row.window.appointments * (random.Uniform() < (customer % 3 == 0 ? 0.6 : 0.05));
        row.window.visits = row.window.appointments - row.window.no_shows;
      }));
      manager.Close(history);
    }
    EXPECT_EQ(manager.verdicts.back().outcome(), outcome == "auto" ? "visits" : "no-shows");
    EXPECT_GT(manager.verdicts.back().deployed().foresight(), 0.2) << outcome;
    for (const v1::Axis& axis : manager.models.back().segmenter().forecast().axes()) {
      EXPECT_THAT(axis.feature(), testing::Not(HasSubstr("spend")));
    }
  }
}

TEST(Default, NoiseOnTrainingFeaturesIsSeededAndCostsLittle) {
  const auto run = [](const std::vector<std::string>& settings) {
    Shop shop = ThreeGroups();
    Manager manager(settings);
    manager.Run(shop, 4);
    EXPECT_GT(manager.verdicts.back().deployed().foresight(), 0.75);
    return manager.models.back().segmenter().SerializeAsString();
  };
  EXPECT_EQ(run({"model.noise=0.05"}), run({"model.noise=0.05"}));
  EXPECT_NE(run({"model.noise=0.05"}), run({}));
}

class EveryAlgorithm : public testing::TestWithParam<std::string> {
 protected:
  static std::string algorithm() { return "model.algorithm=" + GetParam(); }
};

TEST_P(EveryAlgorithm, SegmentsOneCustomer) {
  const auto one = Window(0, 1, [](size_t, SnapshotRow& row) { row.now = Buyer(0, 1, 10); });
  Manager manager({algorithm()});
  manager.Record(manager.trainer.Refit({}, *one, {}));
  ASSERT_EQ(manager.models.size(), 1);
  EXPECT_THAT(SegmentsOf(manager.models[0], *one), testing::ElementsAre(1));
  EXPECT_THAT(Kinds(manager.models[0].notices()), Contains(v1::Notice::KIND_THIN_DATA));
}

TEST_P(EveryAlgorithm, GivesEqualCustomersEqualSegments) {
  const auto ten = Window(0, 10, [](size_t number, SnapshotRow& row) { row.now = Buyer(5, number == 9 ? 2 : 1, 10); });
  Manager manager({algorithm()});
  manager.Close({&ten, 1});
  const std::vector<SegmentId> segments = SegmentsOf(manager.models.back(), *ten);
  EXPECT_EQ(std::ranges::count(segments, segments[0]), 9);
  EXPECT_NE(segments[9], segments[0]);
  EXPECT_EQ(manager.models.back().segments_size(), 2);
}

TEST_P(EveryAlgorithm, ARefitWithAnotherSeedMovesNobody) {
  Shop shop = ThreeGroups(100);
  for (int window = 0; window < 3; ++window) shop.Next();
  Manager first({algorithm()});
  first.Record(first.trainer.Refit(shop.history().first(2), shop.latest(), {}));
  Manager second({algorithm(), "seed=99"});
  ASSERT_TRUE(second.trainer.Restore(first.trainer.Save(), first.models).ok());
  second.Record(second.trainer.Refit(shop.history().first(2), shop.latest(), {}));
  EXPECT_EQ(second.models.at(0).version(), 2);
  EXPECT_EQ(SegmentsOf(second.models[0], shop.latest()), SegmentsOf(first.models[0], shop.latest()));
}

TEST_P(EveryAlgorithm, SavingAndRestoringChangesNothing) {
  const auto bytes = [](const Trainer::Step& step) {
    std::string all;
    for (const auto& verdict : step.verdicts) all += verdict.SerializeAsString();
    for (const auto& model : step.deployed) all += model.SerializeAsString();
    for (const auto& entry : step.audit) all += entry.SerializeAsString();
    return all;
  };
  for (const char* setting : {"gate.policy=reward", "gate.policy=incremental", "gate.manual_approval=true"}) {
    Shop shop = ThreeGroups(70);
    Manager steady({algorithm(), setting, "gate.trigger=off"});
    Random random(5);
    for (int call = 0; call < 24; ++call) {
      Trainer restored(With({algorithm(), setting, "gate.trigger=off"}));
      ASSERT_TRUE(restored.Restore(steady.trainer.Save(), steady.models).ok());
      v1::Command command;
      // Fields 4 to 10 are the actions.
      const auto* action = v1::Command::descriptor()->FindFieldByNumber(4 + static_cast<int>(random.Below(7)));
      v1::Command::GetReflection()->MutableMessage(&command, action);
      if (call % 2 == 0) shop.Next();
      const auto act = [&](Trainer& trainer) {
        if (call % 2 == 0) return trainer.CloseWindow(shop.history());
        if (command.has_refit()) return trainer.Refit({}, shop.latest(), command);
        return trainer.Apply(command, shop.now());
      };
      ASSERT_TRUE(bytes(act(restored)) == bytes(steady.Record(act(steady.trainer)))) << setting << " " << call;
    }
  }
}

TEST_P(EveryAlgorithm, SmallAndOddPopulationsGiveValidModelsWithDistinctNames) {
  Random random(6);
  for (int trial = 0; trial < 25; ++trial) {
    Manager manager({algorithm(), "gate.policy=always", "model.k=" + std::to_string(trial % 3 == 0 ? trial : 0)});
    std::vector<std::shared_ptr<const Snapshot>> history;
    const auto value = [&] { return std::pow(1000, random.Below(1 + trial % 5)) - 1; };
    for (int number = 0; number < 4; ++number) {
      history.push_back(Window(number, random.Below(trial < 20 ? 20 : 150), [&](size_t, SnapshotRow& row) {
        for (float& feature : row.now) feature = value();
        row.now[kMonetary] *= random.Below(2) == 0 ? 1 : -1;
        row.before = row.now;
        row.window.spend = row.now[kAvgSpending];
      }));
      manager.Close(history);
    }
    for (const v1::Model& model : manager.models) {
      ASSERT_EQ(Model::FromProto(model).status(), absl::OkStatus());
      std::set<std::string> names;
      for (const v1::Segment& segment : model.segments()) names.insert(segment.name());
      EXPECT_EQ(names.size(), model.segments_size());
      EXPECT_THAT(model.DebugString(), testing::Not(testing::ContainsRegex("[: -](nan|inf)\\b")));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, EveryAlgorithm, testing::Values("auto", "minibatch-kmeans", "kmeans", "birch"));

}  // namespace
}  // namespace segue
