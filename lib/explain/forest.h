#pragma once

#include <cstdint>
#include <vector>

#include "numeric/matrix.h"

namespace segue {

// Breiman's random forest classifier with scikit-learn's defaults: bootstrap samples, Gini splits on the best of
// sqrt(d) features, and trees grown until their leaves are pure. Splits fall on up to 255 quantiles of each feature.
class Forest {
 public:
  // `points` must have at least one row, and finite values.
  Forest(const Matrix& points, const Labels& labels, int trees, uint64_t seed);

  // By the trees' majority.
  Labels Predict(const Matrix& points) const;
  // Each column's share of a tree's fall in impurity, averaged over the trees. All zero if no tree could split.
  const std::vector<double>& importances() const { return importances_; }

 private:
  class Grower;
  struct Node {
    static constexpr int kLeaf = -1;
    int column = kLeaf;
    float threshold = 0;
    uint32_t next = 0;  // a leaf's label; otherwise the child for values up to the threshold, with its sibling after it
  };

  size_t classes_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> roots_;
  std::vector<double> importances_;
};

}  // namespace segue
