#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "bandit/estimators.h"
#include "bandit/evidence.h"
#include "decisions/book.h"
#include "features/features.h"

namespace segue::bandit {

// A hash of the settings that give a campaign's outcomes their meaning. Changing one of them starts learning afresh,
// and changing it back resumes.
uint64_t EditionOf(const Campaign& campaign, DecisionClock clock);

// The outcome that a customer's activity within a reward window stands for.
double OutcomeOf(RewardSource source, const Activity& activity);

struct Comparison {
  struct Side {
    GroupedMean outcome;
    GroupedMean reward;
  };
  Side treated;
  Side held_out;
};

inline constexpr int kPeriodsPerWindow = 7;
inline Duration PeriodOf(const Campaign& campaign) { return campaign.reward_window / kPeriodsPerWindow; }

// How often each segment got each action.
using ActionCounts = std::map<SegmentId, std::vector<int64_t>>;

// Everything gathered from one campaign's decisions. Its size does not grow with their number.
struct Learning {
  explicit Learning(const Campaign& campaign) : off_policy(campaign.actions.size() + 1) {}

  // Each takes decisions once, in log order.
  void Count(const Campaign& campaign, const Decision& decision);
  // `policy` is any that has not learned from this decision.
  void Close(const Campaign& campaign, const Policy& policy, const Decision& decision, double outcome);
  void LeaveOut(const Decision& decision);

  void Adopt(const Campaign& campaign, const Model& model);

  Place counted_through = kBeforeAll;
  Place closed_through = kBeforeAll;
  uint64_t model_version = 0;
  int64_t decisions = 0;
  int64_t closed = 0;
  int64_t left_out = 0;
  Evidence evidence;
  Comparison overall;
  std::map<SegmentId, Comparison> segments;
  std::vector<OffPolicy> off_policy;
  std::map<Timestamp, ActionCounts> periods;  // the latest, by their start
};

}  // namespace segue::bandit
