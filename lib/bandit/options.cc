#include "bandit/options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/status.h"
#include "settings/table.h"

namespace segue::bandit {
namespace {

constexpr double kMaxAmount = 1e12;
// Time for a stopped service to come back and still find its open decisions in the log.
constexpr Duration kRetentionMargin = 7 * kDay;

template <typename... Args>
absl::Status Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

absl::StatusOr<Condition> ParseCondition(const std::string& text) {
  const size_t begin = text.find_first_of("<>=!");
  const size_t end = text.find_first_not_of("<>=!", begin);
  const std::string sign = end == std::string::npos ? "" : text.substr(begin, end - begin);
  const bool unequal = sign == "!=";
  Condition condition{.if_below = sign == "<" || sign == "<=" || unequal,
                      .if_equal = sign == "==" || sign == "<=" || sign == ">=",
                      .if_above = sign == ">" || sign == ">=" || unequal};
  if (!(condition.if_below || condition.if_equal || condition.if_above) ||
      !absl::SimpleAtod(text.substr(end), &condition.threshold) || !std::isfinite(condition.threshold)) {
    return Invalid(R"("{}" must be a name, one of < <= == != >= >, and a number)", text);
  }
  std::string name = text.substr(0, begin);
  absl::StripAsciiWhitespace(&name);
  constexpr std::string_view kPrefix = "context.";
  condition.feature = FeatureNamed(name);
  if (name.starts_with(kPrefix)) condition.context = name.substr(kPrefix.size());
  if (!condition.feature && condition.context.empty()) {
    return Invalid("{0} is not a feature; write context.{0} for a value that the caller passes", name);
  }
  return condition;
}

std::vector<std::string> Items(const YAML::Node& node) {
  return node.IsScalar() ? std::vector{node.Scalar()} : node.as<std::vector<std::string>>();
}

std::string OneLine(const YAML::Node& node) {
  if (node.IsScalar()) return node.Scalar();
  YAML::Node copy = YAML::Clone(node);
  copy.SetStyle(YAML::EmitterStyle::Flow);
  return YAML::Dump(copy);
}

void DeclareNested(SettingsTable& table, const std::string& key, std::function<absl::Status(const YAML::Node&)> set) {
  table.Custom({.key = key, .set = std::move(set)});
}

void Declare(SettingsTable& table, Eligibility& eligibility) {
  table.List("segments", eligibility.segments, "");
  DeclareNested(table, "when", [&eligibility](const YAML::Node& node) -> absl::Status {
    eligibility.when.clear();
    for (const std::string& text : Items(node)) {
      ASSIGN_OR_RETURN(eligibility.when.emplace_back(), ParseCondition(text));
    }
    return absl::OkStatus();
  });
}

void Declare(SettingsTable& table, Action& action) {
  table.Number("cost", action.cost, 0, kMaxAmount, "");
  table.Number("cost_if_used", action.cost_if_used, 0, kMaxAmount, "");
  Declare(table, action.eligibility);
}

void Declare(SettingsTable& table, Campaign& campaign);

// Applies a map of names to their settings, or a list of bare names, adding the items that `items` lacks.
template <typename Item>
absl::Status SetNamed(const YAML::Node& node, std::vector<Item>& items, size_t limit) {
  if (!node.IsMap() && !node.IsSequence()) return Invalid("must be a map from names to their settings");
  for (const auto& entry : node) {
    const auto path = (node.IsMap() ? entry.first : entry).template as<std::string>();
    const std::string name = path.substr(0, path.find('.'));
    const auto plain = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; };
    if (name.empty() || name.size() > 64 || !std::ranges::all_of(name, plain)) {
      return Invalid(R"(the name "{}" must be 1 to 64 letters, digits, _ or -)", name);
    }
    const size_t index = std::ranges::find(items, name, &Item::name) - items.begin();
    if (index == limit) return Invalid("holds at most {} names", limit);
    if (index == items.size()) items.push_back({.name = name});
    if (node.IsSequence() || entry.second.IsNull()) continue;
    SettingsTable table;
    Declare(table, items[index]);
    const std::string key = name == path ? "" : path.substr(name.size() + 1);
    RETURN_IF_ERROR(WithContext(table.Set(key + "=" + OneLine(entry.second)), name));
  }
  return absl::OkStatus();
}

absl::Status SetSplitPoints(const YAML::Node& node, std::vector<double>& points) {
  points.clear();
  for (const std::string& text : Items(node)) {
    double point = 0;
    if (!absl::SimpleAtod(text, &point) || !std::isfinite(point) || points.size() == kMaxSplitPoints ||
        (!points.empty() && point <= points.back())) {
      return Invalid("must be a list of at most {} rising numbers", kMaxSplitPoints);
    }
    points.push_back(point);
  }
  return absl::OkStatus();
}

void Declare(SettingsTable& table, Campaign& campaign) {
  DeclareNested(table, "actions",
                [&](const YAML::Node& node) { return SetNamed(node, campaign.actions, kMaxActions); });
  Declare(table, campaign.eligibility);
  table.Text("fallback", campaign.fallback, "");
  table.Span("cooldown", campaign.cooldown, kSecond, 365 * kDay, "");
  table.Number("holdout", campaign.holdout, 0, 1, "");
  table.Text("salt", campaign.salt, "");
  table.Flag("confirm_shown", campaign.confirm_shown, "");
  table.Text("split_by", campaign.split_by, "");
  DeclareNested(table, "split_at", [&](const YAML::Node& node) { return SetSplitPoints(node, campaign.split_at); });
  table.Choice("reward", campaign.reward,
               {{"spend", RewardSource::kSpend},
                {"visit", RewardSource::kVisit},
                {"attendance", RewardSource::kAttendance},
                {"explicit", RewardSource::kExplicit}},
               "");
  table.Span("reward_window", campaign.reward_window, kSecond, 365 * kDay, "");
  table.Number("value", campaign.value, 1e-6, kMaxAmount, "");
  PolicyOptions& policy = campaign.policy;
  table.Choice("policy", policy.kind,
               {{"pooled", PolicyKind::kPooled},
                {"epsilon-greedy", PolicyKind::kEpsilonGreedy},
                {"uniform", PolicyKind::kUniform}},
               "");
  table.Number("exploration", policy.exploration, 0.001, 1, "");
  table.Number("fairness_penalty", policy.fairness_penalty, 0, kMaxAmount, "");
  table.Number("epsilon", policy.epsilon, 0, 1, "");
  table.Number("epsilon_decay", policy.epsilon_decay, 0, 1, "");
  table.Number("learning_rate", policy.learning_rate, 0, 1, "");
  table.Span("memory", policy.memory, kSecond, 365 * kDay, "");
}

absl::Status Validate(const Campaign& campaign, Duration retention) {
  if (campaign.actions.size() < 2) return Invalid("list at least one action under actions");
  const auto costs = [](const Action& action) { return action.cost > 0 || action.cost_if_used > 0; };
  const Action& nothing = campaign.actions.front();
  if (costs(nothing) || !nothing.eligibility.segments.empty() || !nothing.eligibility.when.empty()) {
    return Invalid("the action {} is always free and open to all: remove its settings", kDoNothing);
  }
  if (!campaign.fallback.empty() && !campaign.ActionNamed(campaign.fallback)) {
    return Invalid("the fallback {} is not one of its actions", campaign.fallback);
  }
  if (campaign.split_by.empty() != campaign.split_at.empty()) return Invalid("set both split_by and split_at");
  const bool counts = campaign.reward == RewardSource::kVisit || campaign.reward == RewardSource::kAttendance;
  if (counts && campaign.value == 0 && std::ranges::any_of(campaign.actions, costs)) {
    return Invalid("set value to what one visit is worth, so that it can be weighed against the actions' costs");
  }
  const Duration needed = std::max(campaign.cooldown, campaign.reward_window) + kRetentionMargin;
  if (needed > retention) {
    return Invalid("its cooldown and reward_window need actions.retention of at least {}", FormatDuration(needed));
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<size_t> Campaign::ActionNamed(std::string_view action) const {
  const size_t index = std::ranges::find(actions, action, &Action::name) - actions.begin();
  return index < actions.size() ? std::optional(index) : std::nullopt;
}

Campaign ExampleCampaign() {
  Campaign campaign{.name = std::string(kExampleCampaign)};
  campaign.actions.insert(campaign.actions.end(), {{.name = "reminder", .cost = 0.05},
                                                   {.name = "voucher", .cost_if_used = 10},
                                                   {.name = "deposit"},
                                                   {.name = "upgrade", .cost_if_used = 5}});
  return campaign;
}

void Declare(SettingsTable& table, ActionOptions& options) {
  const auto show = [&options] {
    return absl::StrJoin(options.campaigns, ",", [](std::string* out, const Campaign& c) { *out += c.name; });
  };
  const auto set = [&options](const YAML::Node& node) {
    if (node.IsNull()) return absl::OkStatus();
    const bool first = !std::exchange(options.configured, true);
    // `--set campaigns.example.cooldown=1d` adjusts the example; anything else takes its place.
    const bool adjusts = node.IsMap() && node.size() == 1 &&
                         node.begin()->first.Scalar().starts_with(std::string(kExampleCampaign) + ".");
    if (first && !adjusts) options.campaigns.clear();
    return SetNamed(node, options.campaigns, kMaxCampaigns);
  };
  table.Custom({"campaigns", "Campaigns by name, each with its actions, reward and policy (see actions.md).",
                "a map from names to campaigns", show, set});
  table.Choice("actions.clock", options.clock, {{"wall", DecisionClock::kWall}, {"events", DecisionClock::kEvents}},
               "What times decisions, cool-downs and reward windows. Use events for a simulated stream.");
  table.Span("actions.timeout", options.timeout, 10, kMinute,
             "How long Decide waits for the log before it answers do-nothing.");
  table.Span("actions.retention", options.retention, kDay, 3650 * kDay,
             "How long the log keeps decisions, which hold customer ids.");
  table.Integer("actions.max_open", options.max_open, 1, 1'000'000'000,
                "The most decisions in their cool-down or reward window at once. Past it Decide answers do-nothing.");
}

absl::Status Validate(const ActionOptions& options) {
  for (const Campaign& campaign : options.campaigns) {
    RETURN_IF_ERROR(WithContext(Validate(campaign, options.retention), "campaign " + campaign.name));
  }
  return absl::OkStatus();
}

}  // namespace segue::bandit
