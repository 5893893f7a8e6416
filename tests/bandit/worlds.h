#pragma once

#include <functional>

#include "bandit/policy.h"
#include "base/random.h"

namespace segue::bandit {

// Actions none, a and b, with outcomes reported by the caller.
inline Campaign ThreeActions(PolicyOptions policy = {}) {
  Campaign campaign{.name = "test", .reward = RewardSource::kExplicit, .policy = policy};
  campaign.actions.insert(campaign.actions.end(), {{.name = "a"}, {.name = "b"}});
  return campaign;
}

// Runs a policy against planted outcomes, 300 decisions a day.
struct Shop {
  using Outcome = std::function<double(const Cell&, size_t action, Random&)>;

  void Run(int days, const Outcome& outcome, const std::function<void(const Policy&, const Observation&)>& watch = {}) {
    for (const int last = day + days; day < last; ++day) {
      const Policy policy(campaign, evidence);
      for (int i = 0; i < 300; ++i) {
        const Cell cell = cells[random.Below(cells.size())];
        const size_t action = Draw(policy.ChancesIn(cell), random.Uniform());
        const Observation observation{cell, action, 0, day * kDay, outcome(cell, action, random)};
        if (watch) watch(policy, observation);
        evidence.Add(campaign, observation);
      }
    }
  }
  double Chance(const Cell& cell, size_t action) const { return Policy(campaign, evidence).ChancesIn(cell)[action]; }

  Campaign campaign = ThreeActions();
  std::vector<Cell> cells = {{1}, {2}, {3}};
  Random random{1};
  Evidence evidence;
  int day = 0;
};

// Segment s responds best to action (s + turn) % 3.
inline Shop::Outcome Planted(int turn) {
  return [turn](const Cell& cell, size_t action, Random& random) {
    return random.Uniform() < (action == (cell.segment + turn) % 3 ? 0.35 : 0.15);
  };
}

}  // namespace segue::bandit
