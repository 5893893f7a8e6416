#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bandit/eligibility.h"
#include "bandit/options.h"
#include "base/time.h"

namespace segue::bandit {

// Outcomes of further cells are not learned from; such cells are served by what all cells have in common.
inline constexpr size_t kMaxCells = 256;

// The outcomes of one action in one cell. Counts are fractional once they have been inherited.
struct Tally {
  double count = 0;
  double hits = 0;  // outcomes other than zero
  double sum = 0;
  double squares = 0;
  // The paper's update, applied to these rewards in order, takes a value Q to (1 - pull) Q + pulled.
  double pull = 0;
  double pulled = 0;

  void Add(const Tally& other, double weight = 1);
};

// Consecutive outcomes.
struct Block {
  Timestamp start = 0;
  int64_t size = 0;
  std::vector<Tally> tallies;  // by cell, then action
};

// A segment of a new model, and the share of its customers that came from a segment of the model before.
struct Descent {
  SegmentId from = kNoSegment;
  SegmentId to = kNoSegment;
  double share = 0;
};

// How what was learned passes to one model's segments from those of the model before.
struct Handover {
  uint64_t model_version = 0;
  std::vector<Descent> descents;
};

struct Observation {
  Cell cell;
  size_t action = 0;
  uint64_t model_version = 0;  // that the cell's segment belongs to
  Timestamp time = 0;          // of the decision
  double outcome = 0;
};

// What an action earns when `rate` of the customers respond, with a mean outcome of `size` among those.
double ExpectedReward(const Campaign& campaign, const Action& action, double rate, double size);

// All that a campaign's policy learns from. Its size grows with the logarithm of the number of outcomes.
struct Evidence {
  std::vector<Cell> cells;
  std::vector<Block> blocks;        // oldest first
  std::vector<Handover> handovers;  // the latest few, oldest first
  Timestamp first = kNever;
  Timestamp latest = kNever;

  // Credits the cell recorded with the decision or, after a change of model, its heirs.
  void Add(const Campaign& campaign, const Observation& observation);
  // Moves to the segments of a new model. `descents` lists each of them, with all its origins.
  void Inherit(const Campaign& campaign, uint64_t model_version, const std::vector<Descent>& descents);

  // By cell, then action.
  std::vector<Tally> Totals() const;
};

}  // namespace segue::bandit
