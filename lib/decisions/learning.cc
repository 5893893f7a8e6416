#include "decisions/learning.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/hash.h"
#include "segue/v1/model.pb.h"

namespace segue::bandit {
namespace {

constexpr size_t kPeriodsKept = 120;
// Lift is kept for retired segments too, until there are this many segments in all.
constexpr size_t kSegmentsKept = 32;

Cell CellOf(const Campaign& campaign, const Decision& decision) {
  Cell cell{decision.segment, decision.range, AllOf(campaign.actions.size())};
  for (const std::string& name : decision.terms->eligible) {
    if (const auto action = campaign.ActionNamed(name)) cell.barred &= ~Only(*action);
  }
  return cell;
}

}  // namespace

uint64_t EditionOf(const Campaign& campaign, DecisionClock clock) {
  return StableHash(fmt::format("{} {} {} {} {} {}", campaign.name, static_cast<int>(clock),
                                static_cast<int>(campaign.reward), campaign.reward_window, campaign.split_by,
                                fmt::join(campaign.split_at, ",")));
}

double OutcomeOf(RewardSource source, const Activity& activity) {
  switch (source) {
    case RewardSource::kSpend:
      return std::max(0.0, activity.spend - activity.refunds);
    case RewardSource::kVisit:
      return activity.visits > 0;
    case RewardSource::kAttendance:
      return activity.appointments > activity.no_shows + activity.cancellations;
    case RewardSource::kExplicit:
      break;
  }
  return 0;
}

void Learning::Count(const Campaign& campaign, const Decision& decision) {
  counted_through = decision.place;
  ++decisions;
  const std::optional<size_t> action = campaign.ActionNamed(decision.action());
  if (decision.holdout || !action) return;
  std::vector<int64_t>& counts = periods[FloorTo(decision.time, PeriodOf(campaign))][decision.segment];
  counts.resize(campaign.actions.size());
  ++counts[*action];
  if (periods.size() > kPeriodsKept) periods.erase(periods.begin());
}

void Learning::Close(const Campaign& campaign, const Policy& policy, const Decision& decision, double outcome) {
  const std::optional<size_t> action = campaign.ActionNamed(decision.action());
  const bool shown = decision.shown || !decision.terms->needs_confirmation;
  const bool hit = outcome != 0;
  const double reward = ExpectedReward(campaign, campaign.actions[shown ? action.value_or(0) : 0], hit, outcome);
  const size_t group = GroupedMean::GroupOf(decision.customer);

  // Lift counts unshown decisions too: who sees an offer is not random, so leaving them out would flatter it.
  for (Comparison* comparison : {&overall, &segments[decision.segment]}) {
    Comparison::Side& side = decision.holdout ? comparison->held_out : comparison->treated;
    side.outcome.Add(group, 1, outcome, hit);
    side.reward.Add(group, 1, reward, hit);
  }
  if (!shown || !action) return LeaveOut(decision);

  closed_through = decision.place;
  ++closed;
  const Cell cell = CellOf(campaign, decision);
  evidence.Add(campaign, {cell, *action, decision.model_version, decision.time, outcome});
  if (!decision.holdout) AddOffPolicy(policy, {cell, *action, decision.probability, group, reward, hit}, off_policy);
}

void Learning::LeaveOut(const Decision& decision) {
  closed_through = decision.place;
  ++closed;
  ++left_out;
}

void Learning::Adopt(const Campaign& campaign, const Model& model) {
  std::vector<Descent> descents;
  for (const v1::Segment& segment : model.proto().segments()) {
    if (segment.origins().empty()) descents.push_back({segment.id(), segment.id(), 1});
    for (const v1::Origin& origin : segment.origins()) {
      descents.push_back({origin.segment_id(), segment.id(), origin.share()});
    }
  }
  model_version = model.version();
  evidence.Inherit(campaign, model_version, descents);
  for (auto segment = segments.upper_bound(kNoSegment); segment != segments.end() && segments.size() > kSegmentsKept;) {
    segment = model.NameOf(segment->first).empty() ? segments.erase(segment) : std::next(segment);
  }
}

}  // namespace segue::bandit
