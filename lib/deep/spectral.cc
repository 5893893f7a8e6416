#include "deep/spectral.h"

#include <algorithm>

#include "deep/graph.h"
#include "learn/kmeans.h"
#include "numeric/distance.h"
#include "numeric/rows.h"

namespace segue {

SpectralEmbedding::SpectralEmbedding(const Matrix& points, int max_k, const SpectralOptions& options, uint64_t seed) {
  const std::vector<size_t> sample = SampleRows(points.rows(), options.max_points, seed);
  const Matrix nodes = SelectRows(points, sample);
  coordinates_ = RandomWalkEigenvectors(NearestNeighbours(nodes, options.neighbours), max_k);
  if (nodes.rows() == points.rows()) {
    node_of_ = sample;
  } else {
    const Labels nearest = AssignNearest(points, nodes).labels;
    node_of_.assign(nearest.begin(), nearest.end());
  }
}

Labels SpectralEmbedding::Cluster(int k, uint64_t seed) const {
  Matrix leading(coordinates_.rows(), std::min<size_t>(k, coordinates_.cols()));
  for (size_t node = 0; node < leading.rows(); ++node) {
    std::ranges::copy(coordinates_.row(node).first(leading.cols()), leading.row(node).begin());
  }
  const Labels of_node = FitKMeans(leading, {.k = k, .restarts = 10, .seed = seed}).labels;
  Labels labels(node_of_.size());
  for (size_t point = 0; point < labels.size(); ++point) labels[point] = of_node[node_of_[point]];
  return labels;
}

}  // namespace segue
