#pragma once

#include <cstdint>
#include <vector>

#include "learn/clustering.h"

// Sculley's mini-batch k-means. Labels are those of the nearest centre.
namespace segue {

struct MiniBatchOptions {
  int k = 8;
  int batch_size = 1024;
  int restarts = 3;  // k-means++ starts tried on a sample; the best is trained
  int max_epochs = 100;
  int patience = 10;  // stops after this many batches without a better smoothed inertia
  uint64_t seed = 0;
};

Clustering FitMiniBatch(const Matrix& points, const MiniBatchOptions& options);

// One step with all of `points` as the batch, like scikit-learn's partial_fit. The whole state is `centres` and
// `counts`, the points that each has absorbed: pass an earlier result's `centres` and `sizes`. The result's `sizes`
// are the new counts. Centres keep their order, and stay even if no point chose them. With no centres yet, it is
// FitMiniBatch.
Clustering PartialFitMiniBatch(const Matrix& points, const Matrix& centres, const std::vector<double>& counts,
                               const MiniBatchOptions& options);

}  // namespace segue
