#include "bandit/eligibility.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/random.h"

namespace segue::bandit {
namespace {

bool Admits(const Eligibility& eligibility, const Profile& profile, Context context) {
  const auto is_theirs = [&](const std::string& segment) {
    return segment == profile.segment_name || segment == std::to_string(profile.segment);
  };
  const auto holds = [&](const Condition& condition) {
    const std::optional<double> value =
        condition.feature ? profile.features[*condition.feature] : context(condition.context);
    if (!value) return false;
    if (*value == condition.threshold) return condition.if_equal;
    return *value < condition.threshold ? condition.if_below : condition.if_above;
  };
  return (eligibility.segments.empty() || std::ranges::any_of(eligibility.segments, is_theirs)) &&
         std::ranges::all_of(eligibility.when, holds);
}

}  // namespace

bool NeedsFeatures(const Campaign& campaign) {
  const auto tests_one = [](const Eligibility& eligibility) {
    return std::ranges::any_of(eligibility.when, [](const Condition& test) { return test.feature.has_value(); });
  };
  return tests_one(campaign.eligibility) || std::ranges::any_of(campaign.actions, tests_one, &Action::eligibility);
}

std::optional<Cell> CellOf(const Campaign& campaign, const Profile& profile, Context context, ActionSet excluded) {
  if (!Admits(campaign.eligibility, profile, context)) return std::nullopt;
  ActionSet open = Only(0);
  for (size_t action = 1; action < campaign.actions.size(); ++action) {
    if (Admits(campaign.actions[action].eligibility, profile, context)) open |= Only(action) & ~excluded;
  }
  if (profile.segment == kNoSegment && !campaign.fallback.empty())
    open &= Only(*campaign.ActionNamed(campaign.fallback));
  if (open <= Only(0)) return std::nullopt;

  Cell cell{.segment = profile.segment, .barred = AllOf(campaign.actions.size()) & ~open};
  if (const auto value = campaign.split_by.empty() ? std::nullopt : context(campaign.split_by)) {
    cell.range = 1 + (std::ranges::upper_bound(campaign.split_at, *value) - campaign.split_at.begin());
  }
  return cell;
}

std::string RangeName(const Campaign& campaign, uint32_t range) {
  if (range == 0) return "";
  const std::vector<double>& points = campaign.split_at;
  if (range == 1) return fmt::format("{} < {}", campaign.split_by, points.front());
  if (range > points.size()) return fmt::format("{} >= {}", campaign.split_by, points.back());
  return fmt::format("{} <= {} < {}", points[range - 2], campaign.split_by, points[range - 1]);
}

bool IsHeldOut(const Campaign& campaign, std::string_view customer) {
  const uint64_t salt = StableHash(campaign.salt, StableHash(campaign.name));
  return Random(StableHash(customer, salt)).Uniform() < campaign.holdout;
}

}  // namespace segue::bandit
