#include "learn/cf_tree.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "numeric/kernels.h"
#include "numeric/point_blocks.h"

namespace segue {
namespace {

// A rebuild raises the threshold at least this much, so that few are needed.
constexpr double kLeastThresholdGrowth = 1.1;

double SquaredGap(const Moments& a, const Moments& b) { return SquaredDistance(a.mean, b.mean); }

}  // namespace

double Moments::ScatterWith(const Moments& other) const {
  return scatter + other.scatter + SquaredGap(*this, other) * (count * other.count / (count + other.count));
}

void Moments::Absorb(const Moments& other) {
  scatter = ScatterWith(other);
  count += other.count;
  const double share = other.count / count;
  for (size_t i = 0; i < mean.size(); ++i) mean[i] += (other.mean[i] - mean[i]) * share;
}

struct CfTree::Entry {
  Moments moments;
  std::unique_ptr<Node> child;  // none in a leaf
};

struct CfTree::Node {
  explicit Node(size_t dimensions) : centres(dimensions) {}

  bool leaf() const { return entries.empty() || entries.front().child == nullptr; }
  void Refresh(size_t index) { centres.Set<double>(index, entries[index].moments.mean); }
  void Append(Entry entry) {
    entries.push_back(std::move(entry));
    centres.Resize(entries.size());
    Refresh(entries.size() - 1);
  }

  Moments Total() const {
    Moments total = entries.front().moments;
    for (size_t i = 1; i < entries.size(); ++i) total.Absorb(entries[i].moments);
    return total;
  }

  std::pair<size_t, size_t> FarthestPair() const {
    std::pair<size_t, size_t> pair{0, 1};
    double farthest = 0;
    for (size_t i = 0; i < entries.size(); ++i) {
      for (size_t j = i + 1; j < entries.size(); ++j) {
        const double squared = SquaredGap(entries[i].moments, entries[j].moments);
        if (squared <= farthest) continue;
        farthest = squared;
        pair = {i, j};
      }
    }
    return pair;
  }

  template <typename Visit>
  void ForEachLeaf(const Visit& visit) const {
    if (leaf()) return visit(*this);
    for (const Entry& entry : entries) entry.child->ForEachLeaf(visit);
  }

  std::vector<Entry> entries;
  PointBlocks centres;  // the entries' means, for searching
};

CfTree::CfTree(size_t dimensions, const BirchOptions& options)
    : dimensions_(dimensions), options_(options), root_(std::make_unique<Node>(dimensions)), target_(dimensions) {
  options_.branching = std::max(2, options.branching);
  options_.max_subclusters = std::max(2, options.max_subclusters);
  incoming_.mean.resize(dimensions);
}

CfTree::~CfTree() = default;

void CfTree::Insert(std::span<const float> mean, double count, double scatter) {
  if (origin_.empty()) origin_.assign(mean.begin(), mean.end());
  for (size_t i = 0; i < dimensions_; ++i) incoming_.mean[i] = mean[i] - origin_[i];
  incoming_.count = count;
  incoming_.scatter = scatter;
  InsertMoments(incoming_);
  while (subclusters_ > options_.max_subclusters) Rebuild();
}

void CfTree::InsertMoments(const Moments& moments) {
  std::ranges::copy(moments.mean, target_.begin());
  InsertBelow(*root_, moments);
  if (root_->entries.size() <= options_.branching) return;
  auto root = std::make_unique<Node>(dimensions_);
  Moments total = root_->Total();
  root->Append({std::move(total), std::move(root_)});
  root_ = std::move(root);
  SplitChild(*root_, 0);
}

// May leave `node` one entry too full, for the caller to split.
void CfTree::InsertBelow(Node& node, const Moments& moments) {
  if (!node.entries.empty()) {
    work_ += node.entries.size() * dimensions_;
    const size_t index = kernels::NearestPoint(node.centres, target_.data()).index;
    Entry& entry = node.entries[index];
    if (entry.child != nullptr) {
      InsertBelow(*entry.child, moments);
      if (entry.child->entries.size() > options_.branching) return SplitChild(node, index);
    }
    const double most_scatter = options_.threshold * options_.threshold * (entry.moments.count + moments.count);
    if (entry.child != nullptr || !(entry.moments.ScatterWith(moments) > most_scatter)) {
      entry.moments.Absorb(moments);
      return node.Refresh(index);
    }
  }
  node.Append({moments, nullptr});
  ++subclusters_;
}

// The two entries farthest apart each found a node, so neither is empty, and the others join the nearer.
void CfTree::SplitChild(Node& parent, size_t index) {
  const std::unique_ptr<Node> full = std::move(parent.entries[index].child);
  const auto [first, second] = full->FarthestPair();
  const Moments first_seed = full->entries[first].moments;
  const Moments second_seed = full->entries[second].moments;
  auto left = std::make_unique<Node>(dimensions_);
  auto right = std::make_unique<Node>(dimensions_);
  for (size_t i = 0; i < full->entries.size(); ++i) {
    Entry& entry = full->entries[i];
    const bool nearer_first = SquaredGap(entry.moments, first_seed) < SquaredGap(entry.moments, second_seed);
    (i == first || (i != second && nearer_first) ? left : right)->Append(std::move(entry));
  }
  work_ += full->entries.size() * full->entries.size() / 2 * dimensions_;
  parent.entries[index].moments = left->Total();
  parent.entries[index].child = std::move(left);
  parent.Refresh(index);
  Moments total = right->Total();
  parent.Append({std::move(total), std::move(right)});
}

// Raises the threshold to where half of the subclusters could join their nearest neighbour, and reinserts them all.
void CfTree::Rebuild() {
  std::vector<double> radii;
  root_->ForEachLeaf([&](const Node& leaf) {
    for (size_t i = 0; leaf.entries.size() > 1 && i < leaf.entries.size(); ++i) {
      const Moments& own = leaf.entries[i].moments;
      std::ranges::copy(own.mean, target_.begin());
      const Moments& nearest = leaf.entries[kernels::NearestPoint(leaf.centres, target_.data(), i).index].moments;
      radii.push_back(std::sqrt(own.ScatterWith(nearest) / (own.count + nearest.count)));
    }
  });
  // Some leaf has two entries, because a split shares out at least three.
  const auto median = radii.begin() + radii.size() / 2;
  std::ranges::nth_element(radii, median);
  options_.threshold =
      std::max({options_.threshold * kLeastThresholdGrowth, *median, double{std::numeric_limits<float>::min()}});

  const std::unique_ptr<Node> old = std::exchange(root_, std::make_unique<Node>(dimensions_));
  subclusters_ = 0;
  old->ForEachLeaf([&](const Node& leaf) {
    for (const Entry& entry : leaf.entries) InsertMoments(entry.moments);
  });
}

Subclusters CfTree::Leaves() const {
  Subclusters leaves{.centres = Matrix(subclusters_, dimensions_), .threshold = options_.threshold};
  root_->ForEachLeaf([&](const Node& leaf) {
    for (const Entry& entry : leaf.entries) {
      const std::span<float> centre = leaves.centres.row(leaves.counts.size());
      for (size_t i = 0; i < dimensions_; ++i) centre[i] = origin_[i] + entry.moments.mean[i];
      leaves.counts.push_back(entry.moments.count);
      leaves.scatters.push_back(entry.moments.scatter);
    }
  });
  return leaves;
}

}  // namespace segue
