#include "explain/forest.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "base/random.h"
#include "explain/bins.h"

namespace segue {
namespace {

void ScaleToSumOfOne(std::vector<double>& values) {
  const double total = std::reduce(values.begin(), values.end());
  if (total <= 0) return;
  for (double& value : values) value /= total;
}

}  // namespace

class Forest::Grower {
 public:
  Grower(const Matrix& points, const Labels& labels, size_t classes, uint64_t seed)
      : columns_(BinColumns(points, CutPlacement::kMidway)),
        labels_(labels),
        random_(seed),
        column_order_(points.cols()),
        totals_(classes),
        left_(classes),
        histogram_(BinnedColumn::kMaxBins * classes) {
    std::iota(column_order_.begin(), column_order_.end(), 0);
  }

  // Appends a tree, root first. Returns each column's share of its fall in impurity.
  std::vector<double> Grow(std::vector<Node>& nodes) {
    std::vector<double> gains(columns_.size());
    std::vector<Draw> draws = Bootstrap();
    std::vector<std::pair<size_t, std::span<Draw>>> pending = {{nodes.size(), draws}};
    nodes.emplace_back();
    while (!pending.empty()) {
      const auto [node, members] = pending.back();
      pending.pop_back();
      CountClasses(members);
      const Split split = present_.size() > 1 ? BestSplit(members) : Split();
      if (split.column == Node::kLeaf) {
        nodes[node].next = std::ranges::max_element(totals_) - totals_.begin();
        continue;
      }
      gains[split.column] += split.purity - NodePurity();
      const BinnedColumn& column = columns_[split.column];
      nodes[node] = {split.column, column.cuts[split.bin], static_cast<uint32_t>(nodes.size())};
      const size_t left = Partition(members, column, split.bin);
      pending.emplace_back(nodes.size(), members.first(left));
      pending.emplace_back(nodes.size() + 1, members.subspan(left));
      nodes.resize(nodes.size() + 2);
    }
    ScaleToSumOfOne(gains);
    return gains;
  }

 private:
  struct Draw {
    uint32_t row;
    uint16_t label;
    uint16_t times;
  };
  // A group's purity is sum(count^2) / size over its classes. Size times Gini impurity is size less purity, so a
  // split's fall in impurity is its rise in purity.
  struct Split {
    int column = Node::kLeaf;
    size_t bin = 0;
    double purity = 0;
  };

  std::vector<Draw> Bootstrap() {
    std::vector<Draw> draws(labels_.size());
    for (uint32_t row = 0; row < draws.size(); ++row) draws[row] = {row, static_cast<uint16_t>(labels_[row]), 0};
    for (size_t i = 0; i < draws.size(); ++i) ++draws[random_.Below(draws.size())].times;
    std::erase_if(draws, [](const Draw& draw) { return draw.times == 0; });
    return draws;
  }

  void CountClasses(std::span<const Draw> members) {
    std::ranges::fill(totals_, 0);
    for (const Draw& draw : members) totals_[draw.label] += draw.times;
    present_.clear();
    size_ = 0;
    for (size_t label = 0; label < totals_.size(); ++label) {
      if (totals_[label] > 0) present_.push_back(label);
      size_ += totals_[label];
    }
  }

  double NodePurity() const { return std::inner_product(totals_.begin(), totals_.end(), totals_.begin(), 0.0) / size_; }

  // Looks beyond sqrt(d) columns only while all have been constant within the node.
  Split BestSplit(std::span<const Draw> members) {
    Split best;
    const auto wanted = static_cast<size_t>(std::sqrt(columns_.size()));
    for (size_t i = 0; i < column_order_.size() && (i < wanted || best.column == Node::kLeaf); ++i) {
      std::swap(column_order_[i], column_order_[i + random_.Below(column_order_.size() - i)]);
      TryColumn(column_order_[i], members, best);
    }
    return best;
  }

  // Visits only the bins that are occupied, and leaves the histogram empty, so a small node costs little.
  void TryColumn(int column, std::span<const Draw> members, Split& best) {
    if (columns_[column].cuts.empty()) return;
    const uint8_t* bins = columns_[column].bins.data();
    const size_t classes = totals_.size();
    std::array<uint64_t, BinnedColumn::kMaxBins / 64> occupied{};
    for (const Draw& draw : members) {
      const size_t bin = bins[draw.row];
      histogram_[bin * classes + draw.label] += draw.times;
      occupied[bin / 64] |= uint64_t{1} << bin % 64;
    }

    std::ranges::fill(left_, 0);
    int64_t left_size = 0;
    size_t previous_bin = 0;
    double purity = 0;
    for (size_t word = 0; word < occupied.size(); ++word) {
      for (uint64_t bits = occupied[word]; bits != 0; bits &= bits - 1) {
        const size_t bin = word * 64 + std::countr_zero(bits);
        if (purity > best.purity) best = {column, (previous_bin + bin - 1) / 2, purity};
        int64_t left_squares = 0;
        int64_t right_squares = 0;
        for (const size_t label : present_) {
          const int64_t count = std::exchange(histogram_[bin * classes + label], 0);
          const int64_t left = left_[label] += count;
          left_size += count;
          left_squares += left * left;
          right_squares += (totals_[label] - left) * (totals_[label] - left);
        }
        purity = static_cast<double>(left_squares) / left_size +
                 static_cast<double>(right_squares) / std::max<int64_t>(size_ - left_size, 1);
        previous_bin = bin;
      }
    }
  }

  // Without a branch, which would be mispredicted half the time. Returns how many went left.
  static size_t Partition(std::span<Draw> members, const BinnedColumn& column, size_t bin) {
    size_t left = 0;
    for (Draw& draw : members) {
      const bool goes_left = column.bins[draw.row] <= bin;
      std::swap(draw, members[left]);
      left += goes_left;
    }
    return left;
  }

  const std::vector<BinnedColumn> columns_;
  const Labels& labels_;
  Random random_;
  std::vector<int> column_order_;

  // Of the node being split.
  int64_t size_ = 0;
  std::vector<int64_t> totals_;
  std::vector<size_t> present_;
  std::vector<int64_t> left_;
  std::vector<uint32_t> histogram_;
};

Forest::Forest(const Matrix& points, const Labels& labels, int trees, uint64_t seed)
    : classes_(std::ranges::max(labels) + 1), importances_(points.cols()) {
  Grower grower(points, labels, classes_, seed);
  for (int tree = 0; tree < trees; ++tree) {
    roots_.push_back(nodes_.size());
    std::ranges::transform(importances_, grower.Grow(nodes_), importances_.begin(), std::plus());
  }
  ScaleToSumOfOne(importances_);
}

Labels Forest::Predict(const Matrix& points) const {
  BasicMatrix<int> votes(points.rows(), classes_);
  for (const uint32_t root : roots_) {
    for (size_t row = 0; row < points.rows(); ++row) {
      const Node* node = &nodes_[root];
      while (node->column != Node::kLeaf) node = &nodes_[node->next + (points(row, node->column) > node->threshold)];
      ++votes(row, node->next);
    }
  }
  Labels labels(points.rows());
  for (size_t row = 0; row < points.rows(); ++row) {
    labels[row] = std::ranges::max_element(votes.row(row)) - votes.row(row).begin();
  }
  return labels;
}

}  // namespace segue
