#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "numeric/matrix.h"

// How well labels separate points, by Euclidean distance. Labels need not be consecutive. Every score is undefined
// unless there are at least two clusters in use, and fewer clusters than points.
namespace segue {

inline bool Scorable(size_t clusters, size_t points) { return clusters >= 2 && clusters < points; }

struct SilhouetteOptions {
  // Scores a sample of this many points among themselves; zero means all. The sample depends only on the seed and the
  // number of points, so two labellings of the same points are scored on the same rows.
  size_t sample_size = 0;
  uint64_t seed = 0;
};

struct SilhouetteScore {
  std::optional<double> mean;
  std::vector<size_t> rows;   // those scored, ascending
  std::vector<float> values;  // one for each of `rows`, or empty when undefined; a one-member cluster scores 0
  int64_t work = 0;           // coordinates compared
};

// From -1 to 1, higher is better. Takes time quadratic in the sample.
SilhouetteScore Silhouette(const Matrix& points, const Labels& labels, const SilhouetteOptions& options = {});

// Higher is better. As in scikit-learn, it is 1 when every point is on its cluster's mean.
std::optional<double> CalinskiHarabasz(const Matrix& points, const Labels& labels);
// From zero, lower is better.
std::optional<double> DaviesBouldin(const Matrix& points, const Labels& labels);

}  // namespace segue
