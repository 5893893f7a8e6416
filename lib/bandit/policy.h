#pragma once

#include <array>
#include <map>
#include <vector>

#include "bandit/evidence.h"
#include "bandit/readings.h"

namespace segue::bandit {

// A probability for each of a campaign's actions.
using Chances = std::array<double, kMaxActions>;

// The action that a uniform number in [0, 1) picks; never one whose chance is zero.
size_t Draw(const Chances& chances, double uniform);

// What to do in each cell: a pure function of the settings and the evidence. Immutable.
class Policy {
 public:
  Policy(const Campaign& campaign, const Evidence& evidence);

  // Exactly the probabilities to draw from and to log. Barred actions get zero.
  Chances ChancesIn(const Cell& cell) const;
  // The expected reward of each action.
  const std::vector<Belief>& ValuesIn(const Cell& cell) const { return RowOf(cell).values; }
  // The allowed action with the highest expected reward.
  size_t BestIn(const Cell& cell) const;

 private:
  struct Row {
    std::vector<Belief> values;
    Chances fair{};  // with a fairness penalty, how the decisions that do not explore are shared out
  };

  const Row& RowOf(const Cell& cell) const;
  void EvenOut(double penalty);

  bool by_segment_only_;
  double explored_ = 1;  // the share of decisions spread evenly
  std::map<Cell, Row> rows_;
  Row unseen_;
};

}  // namespace segue::bandit
