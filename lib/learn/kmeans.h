#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "learn/clustering.h"

namespace segue {

struct KMeansOptions {
  int k = 8;
  int restarts = 4;  // of greedy k-means++; the one with the lowest inertia after a few iterations goes on
  int max_iterations = 300;
  // Stops once the centres' squared movement falls to this share of the features' mean variance.
  double tolerance = 1e-4;
  uint64_t seed = 0;
  // Far more points than this are fitted from a sample, which costs about 1 / sample_per_cluster of the inertia, unless
  // they have rare groups or distant outliers. Zero always uses them all.
  size_t sample_per_cluster = 2048;
};

// Lloyd's algorithm. Labels are those of the nearest centre. `weights` is empty, or positive with one entry a point.
Clustering FitKMeans(const Matrix& points, const KMeansOptions& options, std::span<const float> weights = {});

// The same from given centres, whose order is kept, and always on all the points. A centre left with no points
// moves to the worst-served point, and is dropped only if every point is on a centre.
Clustering RefineKMeans(const Matrix& points, const Matrix& centres, const KMeansOptions& options,
                        std::span<const float> weights = {});

}  // namespace segue
