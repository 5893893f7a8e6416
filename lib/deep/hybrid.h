#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "deep/autoencoder.h"
#include "deep/graph.h"
#include "deep/options.h"
#include "deep/search.h"
#include "deep/spectral.h"
#include "deep/stages.h"
#include "numeric/matrix.h"

namespace segue {

// Hybrid-RL on one set of points, which must outlive it. A trial depends only on the points, options, seed and its own
// configuration, so what one has worked out is kept for the next.
class HybridTrials {
 public:
  static constexpr double kUnusableReward = -3;

  HybridTrials(const Matrix& points, const HybridOptions& options, uint64_t seed);

  // The reward is silhouette + Calinski-Harabasz / points - Davies-Bouldin, in the latent space, plus any gap bonus.
  const TrialResult& Try(Configuration configuration);
  std::vector<Episode> Search(SearchMethod method);
  // The trial's model, refined. If the encoder cannot learn a spectral trial's clusters, k-means takes their place.
  Autoencoder Finish(Configuration configuration);
  // Of pretraining so far.
  int epochs() const { return epochs_; }

 private:
  struct Representation {
    Autoencoder model;
    Matrix latent;
    std::optional<SpectralEmbedding> spectral;
  };

  Representation& RepresentationOf(int latent);
  Labels Cluster(Configuration configuration);
  TrialResult Score(const Matrix& latent, Labels labels, int k) const;
  bool HasTinyCluster(const Labels& labels, int k) const;
  bool PartedByGaps(const Labels& labels, int k) const;

  const Matrix& points_;
  const HybridOptions options_;
  const uint64_t seed_;
  StageOptions trial_stages_;
  std::vector<size_t> sample_;
  Neighbours sample_neighbours_;  // in the input space
  std::map<int, Representation> representations_;
  std::map<Configuration, TrialResult> results_;
  int epochs_ = 0;
};

}  // namespace segue
