#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "learn/birch.h"

namespace segue {

// A clustering feature in centred form. The original's raw sums of squares cancel catastrophically far from zero.
struct Moments {
  std::vector<double> mean;
  double count = 0;
  double scatter = 0;  // the sum of squared distances from the mean

  double ScatterWith(const Moments& other) const;
  void Absorb(const Moments& other);
};

// BIRCH's tree: each entry of a node summarises all the points below it, and the leaves' entries are the subclusters.
class CfTree {
 public:
  CfTree(size_t dimensions, const BirchOptions& options);
  ~CfTree();

  // Adds `count` points with this mean and scatter to the nearest subcluster, or as a new one if that would grow past
  // the threshold.
  void Insert(std::span<const float> mean, double count = 1, double scatter = 0);
  Subclusters Leaves() const;
  int64_t work() const { return work_; }

 private:
  struct Entry;
  struct Node;

  void InsertMoments(const Moments& moments);
  void InsertBelow(Node& node, const Moments& moments);
  void SplitChild(Node& parent, size_t index);
  void Rebuild();

  size_t dimensions_;
  BirchOptions options_;
  // The first point. The tree works relative to it, so its single-precision searches are the same wherever the data
  // lie.
  std::vector<double> origin_;
  std::unique_ptr<Node> root_;
  size_t subclusters_ = 0;
  int64_t work_ = 0;
  Moments incoming_;
  std::vector<float> target_;
};

}  // namespace segue
