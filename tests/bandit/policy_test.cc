#include <gmock/gmock.h>

#include <numeric>

#include "bandit/fairness.h"
#include "bandit/worlds.h"

namespace segue::bandit {
namespace {

TEST(PooledPolicy, FindsEachSegmentsBestActionAndFindsItAgainAfterAChange) {
  Shop shop;
  for (const int turn : {0, 1}) {
    shop.Run(25, Planted(turn));
    for (const Cell& cell : shop.cells) EXPECT_GT(shop.Chance(cell, (cell.segment + turn) % 3), 0.9) << turn;
  }
}

TEST(PooledPolicy, NoticesThatAnAbandonedActionHasBecomeTheBest) {
  for (const bool everyone_responds : {false, true}) {
    Shop shop{ThreeActions({.exploration = 0.001})};
    for (const double risen : {0.2, 0.4}) {
      shop.Run(50, [=](const Cell&, size_t action, Random& random) -> double {
        const double mean = std::array{0.15, 0.3, risen}[action];
        return everyone_responds ? -mean * std::log(1 - random.Uniform()) : random.Uniform() < mean;
      });
      for (const Cell& cell : shop.cells) EXPECT_GT(shop.Chance(cell, risen > 0.3 ? 2 : 1), 0.8) << everyone_responds;
    }
  }
}

TEST(PooledPolicy, AnUntriedActionIsGivenAsOftenAsTheLeaderAndNoMore) {
  Shop shop;
  for (int i = 0; i < 4000; ++i) {
    const size_t action = i % 2;
    shop.evidence.Add(shop.campaign, {{1}, action, 0, 0, shop.random.Uniform() < (action == 1 ? 0.3 : 0.2) ? 1.0 : 0});
  }
  EXPECT_NEAR(shop.Chance({1}, 1), 0.5, 0.01);
  EXPECT_NEAR(shop.Chance({1}, 2), 0.5, 0.01);
}

TEST(PooledPolicy, WeighsSizesAndCosts) {
  Shop shop;
  shop.campaign.actions[1].cost_if_used = 30;
  // Action a brings twice the buyers and action b larger baskets: per customer 10, 20 - 12 and 15.
  shop.Run(40, [](const Cell&, size_t action, Random& random) {
    return random.Uniform() < (action == 1 ? 0.4 : 0.2) ? (action == 2 ? 150 : 100) * random.Uniform() : 0;
  });
  EXPECT_GT(shop.Chance({1}, 2), 0.9);
  EXPECT_NEAR(Policy(shop.campaign, shop.evidence).ValuesIn({1})[2].mean, 15, 2);
}

TEST(PooledPolicy, AnUnseenSegmentStartsFromWhatTheOthersShare) {
  Shop shop;
  shop.Run(20, [](const Cell&, size_t action, Random& random) { return random.Uniform() < (action == 1 ? 0.3 : 0.1); });
  EXPECT_GT(shop.Chance({99}, 1), 0.8);
}

TEST(PooledPolicy, AnActionReservedForGoodCustomersGetsNoCreditForThem) {
  Shop shop{.cells = {{1}, {1, 0, Only(1)}}};
  shop.Run(40, [](const Cell& cell, size_t action, Random& random) {
    return random.Uniform() < (cell.barred ? 0.1 : 0.6) - (action == 1 ? 0.1 : 0);
  });
  EXPECT_LT(shop.Chance({1}, 1), 0.05);
}

TEST(PooledPolicy, ASlowSeasonDoesNotUnseatTheBestAction) {
  Shop shop;
  for (const double season : {1.0, 0.5}) {
    shop.Run(30, [=](const Cell&, size_t action, Random& random) {
      return random.Uniform() < season * (action == 1 ? 0.4 : 0.25);
    });
  }
  for (const Cell& cell : shop.cells) EXPECT_GT(shop.Chance(cell, 1), 0.8);
}

TEST(EpsilonGreedy, FollowsEquationsSixAndSevenOverThirtyDays) {
  const Campaign campaign = ThreeActions({.kind = PolicyKind::kEpsilonGreedy, .learning_rate = 0.02});
  Evidence evidence;
  Random random(3);
  std::array<double, 3> q{};
  for (int day = 0; day <= 50; ++day) {
    for (int i = 0; i < 6; ++i) {
      const size_t action = random.Below(3);
      const double reward = random.Uniform() + (action == 2);
      evidence.Add(campaign, {{1}, action, 0, day * kDay, reward});
      if (day > 20) q[action] += 0.02 * (reward - q[action]);
    }
  }
  const Policy policy(campaign, evidence);
  for (size_t action = 0; action < 3; ++action) EXPECT_NEAR(policy.ValuesIn({1})[action].mean, q[action], 1e-12);
  const double epsilon = 0.1 * std::pow(0.99, 50);
  EXPECT_NEAR(policy.ChancesIn({1})[2], 1 - epsilon + epsilon / 3, 1e-12);
  EXPECT_NEAR(policy.ChancesIn({1, 0, Only(1)})[0], epsilon / 2, 1e-12);
}

TEST(Policies, ChancesAreProbabilitiesWhateverWasSeen) {
  const std::vector<double> outcomes = {0, 0, 1, 1, -1, 1e12, -1e12, 1e-6, 40};
  for (uint64_t seed = 0; seed < 600; ++seed) {
    Random random(seed);
    const Campaign campaign =
        ThreeActions({.kind = static_cast<PolicyKind>(seed % 3), .fairness_penalty = seed % 10 == 0 ? 0.5 : 0});
    const auto any_cell = [&] {
      return Cell{static_cast<SegmentId>(random.Below(4)), 0, static_cast<ActionSet>(random.Below(7))};
    };
    const std::array<double, 2> seen = {outcomes[random.Below(outcomes.size())],
                                        outcomes[random.Below(outcomes.size())]};
    Evidence evidence;
    for (size_t i = random.Below(400); i > 0; --i)
      evidence.Add(campaign, {any_cell(), random.Below(3), 0, 0, seen[random.Below(2)]});
    const Cell cell = any_cell();
    const Chances chances = Policy(campaign, evidence).ChancesIn(cell);
    ASSERT_NEAR(std::reduce(chances.begin(), chances.end()), 1, 1e-9) << seed;
    for (size_t action = 0; action < 3; ++action) ASSERT_EQ(chances[action] > 0, cell.Allows(action)) << seed;
    for (const double uniform : {0.0, 1 - 0x1p-53}) ASSERT_TRUE(cell.Allows(Draw(chances, uniform))) << seed;
  }
}

TEST(Evidence, StaysSmall) {
  Shop shop;
  for (int i = 0; i < 300'000; ++i) shop.evidence.Add(shop.campaign, {{static_cast<SegmentId>(i % 2)}, 0, 0, i, 1});
  EXPECT_LT(shop.evidence.blocks.size(), 40);
  EXPECT_EQ(shop.evidence.Totals()[0].count, 150'000);
}

TEST(Evidence, FollowsASplitAndAMergeWithoutFavouringTheRicherOriginsAction) {
  const Campaign campaign = ThreeActions();
  Evidence evidence;
  // Neither action is better, but the rich segment 1 mostly got a and the poor segment 2 mostly got b.
  for (int i = 0; i < 1000; ++i) {
    evidence.Add(campaign, {{1}, i % 10 ? 1U : 2U, 1, 0, 100});
    evidence.Add(campaign, {{2}, i % 10 ? 2U : 1U, 1, 0, 10});
  }
  evidence.Inherit(campaign, 2, {{1, 1, 0.95}, {2, 1, 0.05}, {1, 3, 0.5}, {2, 3, 0.5}});
  ASSERT_THAT(evidence.cells, testing::ElementsAre(Cell{1}, Cell{3}));
  const std::vector<Tally> totals = evidence.Totals();
  EXPECT_DOUBLE_EQ(totals[1].count, 900);
  for (const size_t action : {1, 2}) EXPECT_NEAR(totals[3 + action].sum / totals[3 + action].count, 55, 1e-9);
}

TEST(Fairness, ThePapersGiniRisesWhereTheTrueIndexFalls) {
  EXPECT_DOUBLE_EQ(PaperGini({0.3, 0.3, 0.3, 0.3}), 0.75);
  EXPECT_DOUBLE_EQ(Inequality({0.3, 0.3, 0.3, 0.3}), 0);
  EXPECT_DOUBLE_EQ(PaperGini({0.8, 0, 0, 0}), 0);
  EXPECT_DOUBLE_EQ(Inequality({0.8, 0, 0, 0}), 0.75);
  EXPECT_DOUBLE_EQ(OverallInequality({{1, 0}, {0, 1}, {0, 0}}), 0.5);
}

TEST(Fairness, ThePenaltyEvensOutRates) {
  const auto inequality = [](double penalty) {
    Shop shop{ThreeActions({.fairness_penalty = penalty})};
    shop.Run(15, Planted(0));
    std::vector<std::vector<double>> rates(3);
    for (const Cell& cell : shop.cells) {
      for (size_t action = 0; action < 3; ++action) rates[action].push_back(shop.Chance(cell, action));
    }
    return OverallInequality(rates);
  };
  EXPECT_GT(inequality(0), 0.6);
  EXPECT_LT(inequality(0.5), 0.1);
}

}  // namespace
}  // namespace segue::bandit
