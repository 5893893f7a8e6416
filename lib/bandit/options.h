#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "features/features.h"

namespace segue {
class SettingsTable;
}

// The settings of campaigns. docs/actions.md explains each one.
namespace segue::bandit {

// Every campaign's first action, and what the hold-out group gets.
inline constexpr std::string_view kDoNothing = "none";
inline constexpr size_t kMaxActions = 32;
inline constexpr size_t kMaxCampaigns = 64;
inline constexpr size_t kMaxSplitPoints = 7;

// A test such as "recency_days >= 30" or "context.basket < 50".
struct Condition {
  std::optional<Feature> feature;  // without one, `context` names the caller's value
  std::string context;
  bool if_below = false;
  bool if_equal = false;
  bool if_above = false;
  double threshold = 0;
};

struct Eligibility {
  std::vector<std::string> segments;  // ids or names; empty admits all
  std::vector<Condition> when;        // all must hold
};

struct Action {
  std::string name;
  double cost = 0;          // whenever it is given, like a text message's
  double cost_if_used = 0;  // only with an outcome above zero, like a voucher's
  Eligibility eligibility;
};

enum class RewardSource { kSpend, kVisit, kAttendance, kExplicit };
enum class PolicyKind { kPooled, kEpsilonGreedy, kUniform };

struct PolicyOptions {
  PolicyKind kind = PolicyKind::kPooled;
  double exploration = 0.005;  // the share of decisions that the pooled policy spreads evenly
  double fairness_penalty = 0;
  // These are the epsilon-greedy policy's.
  double epsilon = 0.1;
  double epsilon_decay = 0.99;  // a day
  double learning_rate = 0;     // zero takes 1/n, which is the plain mean
  Duration memory = 30 * kDay;
};

struct Campaign {
  std::string name;
  std::vector<Action> actions = {{.name = std::string(kDoNothing)}};
  Eligibility eligibility;
  std::string fallback;  // for customers with no segment; empty learns for them as for any segment
  Duration cooldown = 7 * kDay;
  double holdout = 0.1;
  std::string salt;
  bool confirm_shown = false;
  std::string split_by;  // a context value whose ranges are learned apart
  std::vector<double> split_at;
  RewardSource reward = RewardSource::kSpend;
  Duration reward_window = 7 * kDay;
  double value = 0;  // of one unit of outcome, in the currency of the costs; zero is unset, and counts as 1
  PolicyOptions policy;

  std::optional<size_t> ActionNamed(std::string_view action) const;
};

// The Hybrid-RL paper's actions with made-up costs, in force until a campaign is configured.
inline constexpr std::string_view kExampleCampaign = "example";
Campaign ExampleCampaign();

enum class DecisionClock { kWall, kEvents };

struct ActionOptions {
  std::vector<Campaign> campaigns = {ExampleCampaign()};  // the first serves requests that name none
  bool configured = false;
  DecisionClock clock = DecisionClock::kWall;
  Duration timeout = 2 * kSecond;
  Duration retention = 45 * kDay;
  int max_open = 5'000'000;
};

void Declare(SettingsTable& table, ActionOptions& options);

// Checks the rules that span several settings.
absl::Status Validate(const ActionOptions& options);

}  // namespace segue::bandit

namespace segue {
using bandit::ActionOptions;
using bandit::DecisionClock;
}  // namespace segue
