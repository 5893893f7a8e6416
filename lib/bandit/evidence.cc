#include "bandit/evidence.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>

namespace segue::bandit {
namespace {

constexpr int64_t kSmallestBlock = 64;
constexpr size_t kBlocksOfOneSize = 3;
constexpr Duration kStepsInMemory = 30;
constexpr size_t kHandoversKept = 32;
// An origin below this share of a segment is ordinary movement at its border.
constexpr double kLeastOrigin = 0.2;
// A segment with a new id is a different group of people from its origins.
constexpr double kTrustInAncestors = 0.5;

// The paper's sliding window, which moves in steps of a thirtieth.
void SlideWindow(std::vector<Block>& blocks, Timestamp now, Duration memory, size_t width) {
  const Timestamp start = FloorTo(now, memory / kStepsInMemory);
  if (!blocks.empty() && blocks.back().start >= start) return;
  std::erase_if(blocks, [&](const Block& block) { return block.start <= start - memory; });
  blocks.push_back({.start = start, .tallies = std::vector<Tally>(width)});
}

// Blocks double in size with age, so a change can be placed to within a fraction of the time since.
void GrowHistory(std::vector<Block>& blocks, Timestamp now, size_t width) {
  if (!blocks.empty() && blocks.back().size < kSmallestBlock) return;
  for (size_t end = blocks.size(); end > kBlocksOfOneSize; end -= kBlocksOfOneSize) {
    const auto older = blocks.begin() + (end - kBlocksOfOneSize - 1);
    if (older->size > blocks[end - 1].size) break;
    for (size_t i = 0; i < width; ++i) older->tallies[i].Add(older[1].tallies[i]);
    older->size += older[1].size;
    blocks.erase(older + 1);
  }
  blocks.push_back({.start = now, .tallies = std::vector<Tally>(width)});
}

std::optional<size_t> FindOrAdd(Evidence& evidence, const Cell& cell, size_t actions) {
  const size_t index = std::ranges::find(evidence.cells, cell) - evidence.cells.begin();
  if (index < evidence.cells.size()) return index;
  if (index == kMaxCells) return std::nullopt;
  evidence.cells.push_back(cell);
  for (Block& block : evidence.blocks) block.tallies.resize(evidence.cells.size() * actions);
  return index;
}

void Credit(Evidence& evidence, const Campaign& campaign, const Observation& seen, SegmentId segment, double weight) {
  const bool by_segment_only = campaign.policy.kind == PolicyKind::kEpsilonGreedy;
  const Cell cell{segment, seen.cell.range, by_segment_only ? 0 : seen.cell.barred};
  const std::optional<size_t> index = FindOrAdd(evidence, cell, campaign.actions.size());
  if (!index) return;
  Tally& tally = evidence.blocks.back().tallies[*index * campaign.actions.size() + seen.action];
  const double hit = seen.outcome != 0;
  const double step = campaign.policy.learning_rate * weight;
  const double reward = ExpectedReward(campaign, campaign.actions[seen.action], hit, seen.outcome);
  tally.Add({1, hit, seen.outcome, seen.outcome * seen.outcome}, weight);
  tally.pull += step * (1 - tally.pull);
  tally.pulled += step * (reward - tally.pulled);
}

// Keeps each segment's main origins, with shares that add up to the trust placed in them.
std::vector<Descent> MainDescents(const std::vector<Descent>& descents) {
  std::map<SegmentId, std::vector<Descent>> by_heir;
  for (const Descent& descent : descents) {
    if (descent.share > 0) by_heir[descent.to].push_back(descent);
  }
  std::vector<Descent> main = {{kNoSegment, kNoSegment, 1}};
  for (auto& [heir, origins] : by_heir) {
    const double least = std::min(kLeastOrigin, std::ranges::max(origins, {}, &Descent::share).share);
    std::erase_if(origins, [&](const Descent& origin) { return origin.share < least; });
    const bool continues = std::ranges::find(origins, heir, &Descent::from) != origins.end();
    double total = 0;
    for (const Descent& origin : origins) total += origin.share;
    for (const Descent& origin : origins) {
      main.push_back({origin.from, heir, origin.share / total * (continues ? 1 : kTrustInAncestors)});
    }
  }
  return main;
}

}  // namespace

void Tally::Add(const Tally& other, double weight) {
  count += weight * other.count;
  hits += weight * other.hits;
  sum += weight * other.sum;
  squares += weight * other.squares;
  pull += weight * other.pull;
  pulled += weight * other.pulled;
}

double ExpectedReward(const Campaign& campaign, const Action& action, double rate, double size) {
  return rate * ((campaign.value > 0 ? campaign.value : 1) * size - action.cost_if_used) - action.cost;
}

void Evidence::Add(const Campaign& campaign, const Observation& observation) {
  if (first == kNever) first = observation.time;
  latest = std::max(latest, observation.time);
  const size_t width = cells.size() * campaign.actions.size();
  if (campaign.policy.kind == PolicyKind::kEpsilonGreedy) {
    SlideWindow(blocks, latest, campaign.policy.memory, width);
  } else {
    GrowHistory(blocks, latest, width);
  }
  ++blocks.back().size;

  if (handovers.empty() || handovers.back().model_version <= observation.model_version) {
    Credit(*this, campaign, observation, observation.cell.segment, 1);
    return;
  }
  std::map<SegmentId, double> heirs = {{observation.cell.segment, 1}};
  for (const Handover& handover : handovers) {
    if (handover.model_version <= observation.model_version) continue;
    std::map<SegmentId, double> next;
    for (const Descent& descent : handover.descents) {
      if (heirs.contains(descent.from)) next[descent.to] += heirs[descent.from] * descent.share;
    }
    heirs = std::move(next);
  }
  for (const auto& [heir, weight] : heirs) Credit(*this, campaign, observation, heir, weight);
}

void Evidence::Inherit(const Campaign& campaign, uint64_t model_version, const std::vector<Descent>& descents) {
  if (handovers.size() == kHandoversKept) handovers.erase(handovers.begin());
  handovers.push_back({model_version, MainDescents(descents)});

  std::map<Cell, std::vector<std::pair<size_t, double>>> origins;
  for (const Descent& descent : handovers.back().descents) {
    for (size_t cell = 0; cell < cells.size(); ++cell) {
      if (cells[cell].segment != descent.from) continue;
      origins[{descent.to, cells[cell].range, cells[cell].barred}].emplace_back(cell, descent.share);
    }
  }

  const size_t actions = campaign.actions.size();
  const std::vector<Tally> totals = Totals();
  const std::vector<Block> before = blocks;
  cells.clear();
  for (Block& block : blocks) block.tallies.clear();
  for (const auto& [heir, sources] : origins) {
    const std::optional<size_t> index = FindOrAdd(*this, heir, actions);
    for (size_t action = 0; index && action < actions; ++action) {
      // Origins are thinned to the same mix for every action. Plain sums would favour whichever action the richer
      // origin happened to get more of.
      double fewest = std::numeric_limits<double>::infinity();
      for (const auto& [cell, share] : sources) {
        if (const double count = totals[cell * actions + action].count; count > 0) fewest = std::min(fewest, count);
      }
      for (const auto& [cell, share] : sources) {
        const size_t from = cell * actions + action;
        for (size_t block = 0; totals[from].count > 0 && block < blocks.size(); ++block) {
          blocks[block].tallies[*index * actions + action].Add(before[block].tallies[from],
                                                               share * fewest / totals[from].count);
        }
      }
    }
  }
}

std::vector<Tally> Evidence::Totals() const {
  std::vector<Tally> totals(blocks.empty() ? 0 : blocks.front().tallies.size());
  for (const Block& block : blocks) {
    for (size_t i = 0; i < totals.size(); ++i) totals[i].Add(block.tallies[i]);
  }
  return totals;
}

}  // namespace segue::bandit
