#include "bandit/options.h"

#include <gmock/gmock.h>

#include <fstream>

#include "settings/table.h"

namespace segue::bandit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct ActionOptionsTest : testing::Test {
  ActionOptionsTest() { Declare(table, options); }

  std::string Problem(const std::string& assignment) {
    options = {};
    const absl::Status status = table.Set(assignment);
    return std::string((status.ok() ? Validate(options) : status).message());
  }

  ActionOptions options;
  SettingsTable table;
};

TEST_F(ActionOptionsTest, AFileReplacesTheExampleAndFlagsAdjustIt) {
  const std::string path = testing::TempDir() + "campaigns.yaml";
  std::ofstream(path) << R"(
campaigns:
  winback:
    when: recency_days >= 30
    split_by: lead_days
    split_at: [1, 7]
    actions:
      reminder:
      voucher:
        cost_if_used: 10
        segments: [3, "At risk, big spenders"]
        when:
          - context.basket > 50
)";
  ASSERT_EQ(table.LoadFile(path), absl::OkStatus());
  ASSERT_EQ(table.Set("campaigns.winback.actions.voucher.cost=0.5"), absl::OkStatus());
  ASSERT_EQ(Validate(options), absl::OkStatus());
  ASSERT_EQ(options.campaigns.size(), 1);
  const Campaign& campaign = options.campaigns[0];
  EXPECT_EQ(campaign.eligibility.when.at(0).feature, kRecencyDays);
  EXPECT_THAT(campaign.split_at, ElementsAre(1, 7));
  ASSERT_EQ(campaign.ActionNamed("voucher"), 2);
  const Action& voucher = campaign.actions[2];
  EXPECT_EQ(voucher.cost, 0.5);
  EXPECT_EQ(voucher.cost_if_used, 10);
  EXPECT_THAT(voucher.eligibility.segments, ElementsAre("3", "At risk, big spenders"));
  EXPECT_EQ(voucher.eligibility.when.at(0).context, "basket");
}

TEST_F(ActionOptionsTest, TheExampleCanBeAdjusted) {
  EXPECT_EQ(Problem("campaigns.example.cooldown=1d"), "");
  EXPECT_EQ(options.campaigns.at(0).cooldown, kDay);
  EXPECT_EQ(options.campaigns[0].actions.size(), 5);
}

TEST_F(ActionOptionsTest, MistakesAreNamed) {
  EXPECT_THAT(Problem("campaigns={a: {actions: [x], coldown: 1d}}"), HasSubstr("did you mean cooldown?"));
  EXPECT_THAT(Problem("campaigns={a: {actions: [x], when: basket > 5}}"), HasSubstr("write context.basket"));
  EXPECT_THAT(Problem("campaigns={a: {actions: [x], when: frequency}}"), HasSubstr("must be a name, one of"));
  EXPECT_THAT(Problem("campaigns={a: {cooldown: 1d}}"), HasSubstr("at least one action"));
  EXPECT_THAT(Problem("campaigns={a: {actions: [x], fallback: y}}"), HasSubstr("fallback y"));
  EXPECT_THAT(Problem("campaigns={a: {actions: [x], split_at: [2, 1]}}"), HasSubstr("rising"));
  EXPECT_THAT(Problem("campaigns={a: {actions: {x: {cost: 1}}, reward: visit}}"), HasSubstr("set value"));
  EXPECT_THAT(Problem("campaigns={a: {actions: [x], cooldown: 90d}}"), HasSubstr("actions.retention of at least 97d"));
}

}  // namespace
}  // namespace segue::bandit
