#include "bandit/estimators.h"

#include <gmock/gmock.h>

#include "bandit/worlds.h"

namespace segue::bandit {
namespace {

// The same customers come back, and differ a lot, so an interval that took decisions as independent would be too
// narrow.
TEST(Lift, CoversZeroWhenAnAdaptivePolicyHasNoEffectOnReturningCustomers) {
  constexpr int kRuns = 400;
  int covered = 0;
  for (int run = 0; run < kRuns; ++run) {
    Shop shop{.random = Random(run)};
    shop.campaign.salt = std::to_string(run);
    GroupedMean treated;
    GroupedMean held_out;
    for (int round = 0; round < 10; ++round) {
      const Policy policy(shop.campaign, shop.evidence);
      const Chances chances = policy.ChancesIn({1});
      for (int customer = 0; customer < 500; ++customer) {
        const std::string id = std::to_string(customer);
        const bool held = IsHeldOut(shop.campaign, id);
        const double outcome = shop.random.Uniform() < (customer % 3 ? 0.05 : 0.8);
        shop.evidence.Add(shop.campaign, {{1}, held ? 0 : Draw(chances, shop.random.Uniform()), 0, 0, outcome});
        (held ? held_out : treated).Add(GroupedMean::GroupOf(id), 1, outcome, outcome != 0);
      }
    }
    const Estimate lift = Lift(treated, held_out);
    covered += std::abs(lift.value) <= lift.margin.value();
  }
  EXPECT_NEAR(1.0 * covered / kRuns, 0.95, 0.03);
}

TEST(Lift, HasNoIntervalUntilThereIsEnoughToGoOn) {
  GroupedMean side;
  for (size_t i = 0; i < 10; ++i) side.Add(i, 1, i, true);
  EXPECT_FALSE(Lift(side, side).margin);
  EXPECT_FALSE(Lift(side, {}).margin);
}

TEST(OffPolicy, RecoversWhatOtherPoliciesWouldHaveEarned) {
  Shop shop{ThreeActions({.exploration = 0.2})};
  std::vector<OffPolicy> targets(4);
  Random groups(2);
  shop.Run(150, Planted(0), [&](const Policy& policy, const Observation& seen) {
    const double probability = policy.ChancesIn(seen.cell)[seen.action];
    AddOffPolicy(policy, {seen.cell, seen.action, probability, groups.Below(64), seen.outcome, seen.outcome != 0},
                 targets);
  });
  // Each action is best for one segment of three. Its plain mean, taken mostly there, would be about 0.32.
  for (size_t target = 0; target < 4; ++target) {
    for (const GroupedMean& mean : {targets[target].self_normalised, targets[target].doubly_robust}) {
      EXPECT_NEAR(mean.Mean(), target < 3 ? (0.35 + 2 * 0.15) / 3 : 0.35, 0.015);
      EXPECT_LT(mean.ToEstimate().margin.value(), 0.015);
    }
  }
}

TEST(HoldOut, IsItsShareAndIndependentBetweenSalts) {
  const Campaign one{.name = "a"};
  const Campaign other{.name = "a", .salt = "2027"};
  const Campaign larger{.name = "a", .holdout = 0.2};
  int held = 0;
  int both = 0;
  for (int customer = 0; customer < 50'000; ++customer) {
    const std::string id = std::to_string(customer);
    if (!IsHeldOut(one, id)) continue;
    ++held;
    both += IsHeldOut(other, id);
    ASSERT_TRUE(IsHeldOut(larger, id));
  }
  EXPECT_NEAR(held, 5000, 200);
  EXPECT_NEAR(both, 500, 70);
}

}  // namespace
}  // namespace segue::bandit
