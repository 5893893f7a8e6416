#include "deep/hybrid.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "learn/kmeans.h"
#include "numeric/distance.h"
#include "numeric/rows.h"
#include "numeric/separation.h"
#include "numeric/summary.h"

namespace segue {
namespace {

constexpr size_t kSilhouetteSample = 1000;
constexpr double kMostLinksAcrossAGap = 0.001;  // of a cluster's links to nearest neighbours

}  // namespace

HybridTrials::HybridTrials(const Matrix& points, const HybridOptions& options, uint64_t seed)
    : points_(points),
      options_(options),
      seed_(seed),
      trial_stages_(options.stages),
      sample_(SampleRows(points.rows(), options.spectral.max_points, seed)),
      sample_neighbours_(NearestNeighbours(SelectRows(points, sample_), options.spectral.neighbours)) {
  trial_stages_.learning_rate = options.trial_learning_rate;
}

HybridTrials::Representation& HybridTrials::RepresentationOf(int latent) {
  const auto [entry, is_new] = representations_.try_emplace(latent);
  Representation& representation = entry->second;
  if (is_new) {
    Random random(MixHash(seed_, latent));
    const bool first = latent == Configuration().latent;
    const int epochs = first ? options_.stages.pretrain_epochs : options_.trial_epochs;
    representation.model = Pretrain(points_, latent, epochs, first ? options_.stages : trial_stages_, random);
    epochs_ += epochs;
    representation.latent = representation.model.encoder.Apply(points_);
  }
  return representation;
}

Labels HybridTrials::Cluster(Configuration configuration) {
  Representation& representation = RepresentationOf(configuration.latent);
  if (!configuration.spectral) {
    return FitKMeans(representation.latent, {.k = configuration.k, .restarts = 3, .seed = seed_}).labels;
  }
  if (!representation.spectral) {
    representation.spectral.emplace(representation.latent, std::max(options_.k, Configuration::kMaxK),
                                    options_.spectral, seed_);
  }
  return representation.spectral->Cluster(configuration.k, seed_);
}

bool HybridTrials::HasTinyCluster(const Labels& labels, int k) const {
  std::vector<double> sizes(k);
  for (const int label : labels) ++sizes[label];
  return std::ranges::min(sizes) < std::max(1.0, options_.min_share * labels.size());
}

bool HybridTrials::PartedByGaps(const Labels& labels, int k) const {
  // Values on a grid, such as whole days, break the graph into many strips. Those are not groups.
  if (LabelCount(ConnectedParts(sample_neighbours_)) > Configuration::kMaxK) return false;
  std::vector<double> spare_links(k);
  for (size_t node = 0; node < sample_.size(); ++node) {
    const int label = labels[sample_[node]];
    for (const uint32_t other : sample_neighbours_.row(node)) {
      spare_links[label] += kMostLinksAcrossAGap - (labels[sample_[other]] != label);
    }
  }
  return std::ranges::min(spare_links) > 0;
}

TrialResult HybridTrials::Score(const Matrix& latent, Labels labels, int k) const {
  const Matrix centres = CentresOf(latent, labels);
  TrialResult result{.reward = kUnusableReward};
  std::vector<double> distances(latent.rows());
  for (size_t row = 0; row < latent.rows(); ++row) {
    const double squared = SquaredDistance(latent.row(row), centres.row(labels[row]));
    distances[row] = std::sqrt(squared);
    result.inertia += squared;
  }
  result.mean_distance = Mean(distances);
  result.distance_deviation = StandardDeviation(distances);

  if (!HasTinyCluster(labels, k)) {
    const auto silhouette = Silhouette(latent, labels, {.sample_size = kSilhouetteSample, .seed = seed_}).mean;
    const auto calinski_harabasz = CalinskiHarabasz(latent, labels);
    const auto davies_bouldin = DaviesBouldin(latent, labels);
    if (silhouette && calinski_harabasz && davies_bouldin) {
      result.reward = std::max(kUnusableReward, *silhouette + *calinski_harabasz / latent.rows() - *davies_bouldin);
      if (PartedByGaps(labels, k)) result.reward += options_.gap_bonus * k;
    }
  }
  result.labels = std::move(labels);
  return result;
}

const TrialResult& HybridTrials::Try(Configuration configuration) {
  const auto [entry, is_new] = results_.try_emplace(configuration);
  if (is_new) {
    entry->second = Score(RepresentationOf(configuration.latent).latent, Cluster(configuration), configuration.k);
  }
  return entry->second;
}

std::vector<Episode> HybridTrials::Search(SearchMethod method) {
  SearchOptions search = options_.search;
  search.method = method;
  const auto allowed = [this](Configuration configuration) {
    if (options_.k > 0) configuration.k = options_.k;
    return configuration;
  };
  std::vector<Episode> episodes =
      SearchConfigurations([&](Configuration wanted) { return Try(allowed(wanted)); }, search, seed_);
  for (Episode& episode : episodes) episode.configuration = allowed(episode.configuration);
  return episodes;
}

Autoencoder HybridTrials::Finish(Configuration configuration) {
  const Representation& representation = RepresentationOf(configuration.latent);
  const Labels& labels = Try(configuration).labels;
  Autoencoder model = representation.model;
  model.centres = CentresOf(representation.latent, labels);
  Random random(seed_);
  if (configuration.spectral) {
    Teach(model, points_, labels, options_.teaching_steps, trial_stages_, random);
    const Labels learnt = AssignNearest(model.encoder.Apply(points_), model.centres).labels;
    if (HasTinyCluster(learnt, configuration.k)) {
      return Finish({configuration.k, configuration.latent, false});
    }
  }
  Refine(model, points_, kHybridLoss, options_.stages.refine_epochs, options_.stages, random);
  return model;
}

}  // namespace segue
