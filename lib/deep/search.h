#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <vector>

#include "deep/options.h"
#include "numeric/matrix.h"

// The search for the number of clusters, the latent size and the clusterer.
namespace segue {

struct Configuration {
  static constexpr int kMinK = 3;
  static constexpr int kMaxK = 10;
  static constexpr int kMinLatent = 5;
  static constexpr int kMaxLatent = 20;

  // The defaults are where a search starts.
  int k = 5;
  int latent = 10;
  bool spectral = false;  // otherwise k-means

  auto operator<=>(const Configuration&) const = default;
};

// What came of trying a configuration.
struct TrialResult {
  double reward = 0;
  // Of the points' distances from their centres.
  double mean_distance = 0;
  double distance_deviation = 0;
  double inertia = 0;
  Labels labels;
};

struct Episode {
  Configuration configuration;
  double reward = 0;
};

// Tries the starting configuration, then one an episode, and returns them all in order.
std::vector<Episode> SearchConfigurations(const std::function<TrialResult(Configuration)>& attempt,
                                          const SearchOptions& options, uint64_t seed);

// The earliest of those with the highest reward.
Episode BestEpisode(const std::vector<Episode>& episodes);

}  // namespace segue
