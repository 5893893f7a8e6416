#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "deep/options.h"
#include "numeric/matrix.h"

namespace segue {

// Normalised spectral clustering (Shi and Malik) on a nearest-neighbour graph, as scikit-learn does it. The costly
// part is the embedding, which serves every k up to `max_k`.
class SpectralEmbedding {
 public:
  // `points` must not be empty.
  SpectralEmbedding(const Matrix& points, int max_k, const SpectralOptions& options, uint64_t seed);

  // K-means on the first k coordinates. A label for every point.
  Labels Cluster(int k, uint64_t seed) const;

 private:
  Matrix coordinates_;           // a row for each node of the graph
  std::vector<size_t> node_of_;  // for each point
};

}  // namespace segue
