#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"
#include "learn/clustering.h"
#include "numeric/distance.h"
#include "numeric/point_blocks.h"

// The steps that k-means and mini-batch k-means share.
namespace segue {

// Points made ready for many passes, which it counts. `rows` must outlive it, and is not empty.
class WeightedPoints {
 public:
  // No weights means equal ones.
  explicit WeightedPoints(const Matrix& rows, std::span<const float> weights = {});

  const Matrix& rows() const { return rows_; }
  std::span<const float> weights() const { return {weights_.data(), rows_.rows()}; }
  int64_t work() const { return work_; }

  // Greedy k-means++: each centre is the best of a few points drawn by their squared distance from the centres so
  // far. Stops short of k when every point is on a centre.
  Matrix SeedCentres(int k, Random& random);
  // Reuses the storage of `assignment`.
  void Assign(const Matrix& centres, Assignment& assignment);

 private:
  const Matrix& rows_;
  PointBlocks blocks_;
  std::vector<float> weights_;  // zero for the spare lanes
  int64_t work_ = 0;
};

// Fills in the sizes and inertia of an assignment to `centres`.
Clustering Summarise(Matrix centres, Assignment assignment, std::span<const float> weights = {});

// Moves each empty cluster's centre to the point that is then worst served, and drops it once every point is on a
// centre. Returns the work done.
int64_t FillEmptyClusters(const Matrix& points, Matrix& centres, Assignment& assignment);

}  // namespace segue
