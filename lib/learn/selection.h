#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "learn/birch.h"
#include "learn/clustering.h"
#include "numeric/separation.h"

// Choosing k, and BIRCH's threshold, by silhouette.
namespace segue {

struct SelectionOptions {
  int min_k = 2;
  int max_k = 6;
  // A fit with a cluster below this share of the points wins only if every fit has one.
  double min_share = 0;
  SilhouetteOptions silhouette = {.sample_size = 2000};
  std::vector<double> thresholds = {0.7, 0.5, 0.3};  // BIRCH's, for standardised features
};

// Ties go to the fit tried first: the earlier threshold, then the smaller k.
template <typename Fit>
struct Selected {
  Fit fit;  // its `work` is that of the whole search
  int k = 0;
  std::optional<double> silhouette;
};

Selected<Clustering> ChooseK(const Matrix& points, const SelectionOptions& options,
                             absl::FunctionRef<Clustering(int k)> fit);

// Ignores `birch.k` and `birch.threshold`. The threshold chosen is `fit.subclusters.threshold`.
Selected<BirchClustering> ChooseBirch(const Matrix& points, const SelectionOptions& options, BirchOptions birch);

}  // namespace segue
