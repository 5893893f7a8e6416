#pragma once

#include <cstdint>
#include <span>

#include "learn/clustering.h"

namespace segue {

struct KMeansOptions {
  int k = 8;
  int restarts = 1;  // of greedy k-means++; the lowest inertia wins
  int max_iterations = 300;
  // Stops once the centres' squared movement falls to this share of the features' mean variance.
  double tolerance = 1e-4;
  uint64_t seed = 0;
};

// Lloyd's algorithm. Labels are those of the nearest centre. `weights` is empty, or positive with one entry a point.
Clustering FitKMeans(const Matrix& points, const KMeansOptions& options, std::span<const float> weights = {});

// The same from given centres, whose order is kept; `k` and `restarts` are not used. A centre left with no points
// moves to the worst-served point, and is dropped only if every point is on a centre.
Clustering RefineKMeans(const Matrix& points, const Matrix& centres, const KMeansOptions& options,
                        std::span<const float> weights = {});

}  // namespace segue
