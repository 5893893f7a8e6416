#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "numeric/kernels.h"
#include "numeric/matrix.h"

namespace segue {

// Running sums from which centres are the means. Points can be taken out again, with a negative weight.
class ClusterSums {
 public:
  ClusterSums(size_t clusters, size_t dimensions) : sums_(clusters, dimensions), weights_(clusters) {}

  void Add(size_t cluster, std::span<const float> point, double weight) {
    weights_[cluster] += weight;
    double* sum = sums_.row(cluster).data();
    if (point.size() >= kWorthACall) return kernels::AddScaled(point, weight, sum);
    for (size_t i = 0; i < point.size(); ++i) sum[i] += weight * point[i];
  }

  // As kernels::AddByLabel.
  void AddAll(const Matrix& points, std::span<const size_t> rows, std::span<const float> weights, const int* labels) {
    kernels::AddByLabel(points, rows, weights, labels, sums_);
    for (size_t i = 0, count = rows.empty() ? points.rows() : rows.size(); i < count; ++i) {
      weights_[labels[i]] += weights.empty() ? 1 : weights[i];
    }
  }

  // Moves each centre that has any weight to its mean. Returns the sum of the squared moves.
  double MoveCentres(Matrix& centres) const {
    double moved = 0;
    for (size_t cluster = 0; cluster < weights_.size(); ++cluster) {
      if (weights_[cluster] <= 0) continue;
      for (size_t i = 0; i < sums_.cols(); ++i) {
        const auto mean = static_cast<float>(sums_(cluster, i) / weights_[cluster]);
        moved += (mean - centres(cluster, i)) * (mean - centres(cluster, i));
        centres(cluster, i) = mean;
      }
    }
    return moved;
  }

  const std::vector<double>& weights() const { return weights_; }

 private:
  static constexpr size_t kWorthACall = 8;  // dimensions

  BasicMatrix<double> sums_;
  std::vector<double> weights_;
};

}  // namespace segue
