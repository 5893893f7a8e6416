#include "learn/ward.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "numeric/kernels.h"
#include "numeric/point_blocks.h"

namespace segue {
namespace {

// A group is named after one of its points.
struct Join {
  int kept = 0;
  int absorbed = 0;
  float cost = 0;
};

// The groups not yet absorbed, packed into the first slots for searching.
class LiveGroups {
 public:
  LiveGroups(const Matrix& points, std::vector<double> weights)
      : means_(points),
        weights_(std::move(weights)),
        blocks_(points),
        inverse_weights_(blocks_.padded_size(), 1),
        group_at_(points.rows()),
        slot_of_(points.rows()) {
    for (size_t group = 0; group < points.rows(); ++group) Place(group, group);
  }

  size_t size() const { return blocks_.size(); }
  int any() const { return group_at_.front(); }

  Join Cheapest(int group) const {
    const Nearest nearest =
        kernels::CheapestJoin(blocks_, inverse_weights_.data(), means_.row(group).data(), slot_of_[group]);
    // With no finite cost the search has no answer, and any other group will do.
    const int slot = nearest.index == slot_of_[group] ? (nearest.index + 1) % size() : nearest.index;
    return {group, group_at_[slot], nearest.squared_distance};
  }

  void Apply(const Join& join) {
    weights_[join.kept] += weights_[join.absorbed];
    const double share = weights_[join.absorbed] / weights_[join.kept];
    for (size_t i = 0; i < means_.cols(); ++i) {
      means_(join.kept, i) += (means_(join.absorbed, i) - means_(join.kept, i)) * share;
    }
    Place(join.kept, slot_of_[join.kept]);
    Place(group_at_[size() - 1], slot_of_[join.absorbed]);
    blocks_.Resize(size() - 1);
  }

 private:
  void Place(int group, int slot) {
    blocks_.Set<float>(slot, means_.row(group));
    inverse_weights_[slot] = 1 / weights_[group];
    group_at_[slot] = group;
    slot_of_[group] = slot;
  }

  Matrix means_;
  std::vector<double> weights_;
  PointBlocks blocks_;
  std::vector<float> inverse_weights_;
  std::vector<int> group_at_;
  std::vector<int> slot_of_;
};

// Follows a chain of nearest neighbours until it turns back, and joins its last link. Ward's cost never falls as
// groups grow, so this finds the same joins as always taking the cheapest, in another order.
std::vector<Join> AllJoins(LiveGroups groups, size_t dimensions, int64_t& work) {
  std::vector<Join> joins;
  std::vector<Join> chain;
  while (groups.size() > 1) {
    const Join next = groups.Cheapest(chain.empty() ? groups.any() : chain.back().absorbed);
    work += groups.size() * dimensions;
    if (std::ranges::find(chain, next.absorbed, &Join::kept) == chain.end()) {
      chain.push_back(next);
      continue;
    }
    groups.Apply(joins.emplace_back(chain.back()));
    // The link before it led to a group that has now changed.
    chain.resize(chain.size() - std::min<size_t>(2, chain.size()));
  }
  return joins;
}

int Root(std::vector<int>& parents, int point) {
  while (parents[point] != point) point = parents[point] = parents[parents[point]];
  return point;
}

}  // namespace

WardGroups JoinByWard(const Matrix& points, std::vector<double> weights, int k) {
  WardGroups result;
  std::vector<Join> joins = AllJoins(LiveGroups(points, std::move(weights)), points.cols(), result.work);
  std::ranges::stable_sort(joins, {}, &Join::cost);
  std::vector<int> parents(points.rows());
  std::iota(parents.begin(), parents.end(), 0);
  int groups = points.rows();
  for (const Join& join : joins) {
    if (groups-- <= k && join.cost > 0) break;
    parents[Root(parents, join.absorbed)] = Root(parents, join.kept);
  }
  std::vector<int> label_of(points.rows(), -1);
  for (int point = 0, next = 0; point < points.rows(); ++point) {
    int& label = label_of[Root(parents, point)];
    if (label < 0) label = next++;
    result.labels.push_back(label);
  }
  return result;
}

}  // namespace segue
