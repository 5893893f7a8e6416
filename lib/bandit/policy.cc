#include "bandit/policy.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "bandit/values.h"

namespace segue::bandit {
namespace {

// Each action is judged at this many standard deviations above its expected reward.
constexpr double kOptimism = 1.75;
// One that is then still this many standard deviations behind the leader is given half as often.
constexpr double kHalvingGap = 0.06;
constexpr int kFairnessRounds = 200;
// Rates closer than this are pulled together gently, which lets the rounds settle.
constexpr double kNearlyEqual = 0.05;

size_t Best(const std::vector<Belief>& values, const Cell& cell) {
  size_t best = std::countr_one(cell.barred);
  for (size_t action = best; action < values.size(); ++action) {
    if (cell.Allows(action) && values[action].mean > values[best].mean) best = action;
  }
  return best;
}

double UpperBound(const Belief& value) { return value.mean + kOptimism * std::sqrt(value.variance); }

// Weighs each action by the inverse cube of the gap between its upper bound and the leader's. Hope alone can draw level
// with the leader but not pass it, since a whole reward window goes by before a hope is put right. With no doubt this
// is the greedy choice, with ties shared.
Chances Exploit(const std::vector<Belief>& values, const Cell& cell) {
  const Belief& leader = values[Best(values, cell)];
  Chances chances{};
  double total = 0;
  for (size_t action = 0; action < values.size(); ++action) {
    if (!cell.Allows(action)) continue;
    const double gap = UpperBound(leader) - UpperBound(values[action]);
    const double doubt = std::sqrt(leader.variance + values[action].variance);
    const double behind = gap <= 0 ? 0 : gap / (kHalvingGap * doubt);
    total += chances[action] = 1 / (1 + behind * behind * behind);
  }
  for (double& chance : chances) chance /= total;
  return chances;
}

}  // namespace

size_t Draw(const Chances& chances, double uniform) {
  size_t drawn = 0;
  for (size_t action = 0; action < chances.size() && uniform >= 0; ++action) {
    if (chances[action] > 0) drawn = action;
    uniform -= chances[action];
  }
  return drawn;
}

Policy::Policy(const Campaign& campaign, const Evidence& evidence)
    : by_segment_only_(campaign.policy.kind == PolicyKind::kEpsilonGreedy) {
  const PolicyOptions& options = campaign.policy;
  if (options.kind == PolicyKind::kPooled) explored_ = options.exploration;
  if (by_segment_only_)
    explored_ = options.epsilon * std::pow(options.epsilon_decay, Days(evidence.latest - evidence.first));

  const auto values = by_segment_only_ ? WindowedValues(campaign, evidence) : PooledValues(campaign, evidence);
  auto next = values.begin();
  for (const Cell& cell : evidence.cells) {
    rows_[cell].values.assign(next, next + campaign.actions.size());
    next += campaign.actions.size();
  }
  unseen_.values.assign(next, values.end());
  if (options.fairness_penalty > 0) EvenOut(options.fairness_penalty);
}

// Equation 12 takes the same penalty from every action, which changes no choice. Here each action in each cell is
// charged for what it adds to the inequality index. The charges depend on the rates and the rates on the charges, so
// the best replies of many rounds are averaged (the Frank-Wolfe method).
void Policy::EvenOut(double penalty) {
  for (int round = 0; round < kFairnessRounds; ++round) {
    for (auto& [cell, row] : rows_) {
      std::vector<Belief> charged = row.values;
      std::vector<const std::pair<const Cell, Row>*> peers;
      for (const auto& other : rows_) {
        if (round > 0 && other.first.range == cell.range) peers.push_back(&other);
      }
      for (const auto* peer : peers) {
        for (size_t action = 0; action < charged.size(); ++action) {
          const double excess = peer->first.Allows(action) ? row.fair[action] - peer->second.fair[action] : 0;
          charged[action].mean -= penalty * std::clamp(excess / kNearlyEqual, -1.0, 1.0) / peers.size();
        }
      }
      const Chances reply = Exploit(charged, cell);
      for (size_t action = 0; action < charged.size(); ++action) {
        row.fair[action] += (reply[action] - row.fair[action]) * 2 / (round + 2);
      }
    }
  }
}

const Policy::Row& Policy::RowOf(const Cell& cell) const {
  const auto found = rows_.find({cell.segment, cell.range, by_segment_only_ ? 0 : cell.barred});
  return found == rows_.end() ? unseen_ : found->second;
}

Chances Policy::ChancesIn(const Cell& cell) const {
  const Row& row = RowOf(cell);
  const size_t actions = row.values.size();
  double unshared = 1;
  for (size_t action = 0; action < actions; ++action) unshared -= cell.Allows(action) ? row.fair[action] : 0;
  Chances chances = Exploit(row.values, cell);
  const double even = explored_ / (actions - std::popcount(cell.barred));
  for (size_t action = 0; action < actions; ++action) {
    if (!cell.Allows(action)) continue;
    chances[action] = even + (1 - explored_) * (row.fair[action] + std::max(0.0, unshared) * chances[action]);
  }
  return chances;
}

size_t Policy::BestIn(const Cell& cell) const { return Best(ValuesIn(cell), cell); }

}  // namespace segue::bandit
