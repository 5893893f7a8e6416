#include "train/deep_algorithms.h"

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "deep/hybrid.h"
#include "model/encoder.h"
#include "numeric/distance.h"
#include "numeric/rows.h"
#include "numeric/separation.h"
#include "train/preprocess.h"

namespace segue {
namespace {

// The figures that say when the model's line began, and when it last saw new data.
constexpr std::string_view kFittedAt = "fitted_at_ms";
constexpr std::string_view kUpdatedAt = "updated_at_ms";

// Trains a new model on the points, and says how many epochs that took.
using FreshFit = absl::FunctionRef<std::pair<Autoencoder, int>(const Matrix& points, v1::Segmenter& segmenter)>;

// Estimated for the whole population, and infinite if the history does not reach back that far.
double OrdersSince(double time, History snapshots) {
  if (snapshots.front()->start > time) return INFINITY;
  double orders = 0;
  for (const auto& snapshot : snapshots) {
    if (snapshot->end <= time) continue;
    for (const SnapshotRow& row : snapshot->rows) {
      orders += row.window.visits * snapshot->customers / snapshot->rows.size();
    }
  }
  return orders;
}

// Leaves out the centres that training has emptied.
void Store(const Autoencoder& model, int epochs, const Matrix& points, Timestamp time, v1::Candidate& candidate) {
  const Matrix latent = model.encoder.Apply(points);
  const Labels labels = AssignNearest(latent, model.centres).labels;
  std::vector<size_t> used;
  for (size_t centre = 0; centre < model.centres.rows(); ++centre) {
    if (std::ranges::find(labels, centre) != labels.end()) used.push_back(centre);
  }
  v1::Segmenter& segmenter = *candidate.mutable_segmenter();
  *segmenter.mutable_encoder() = AutoencoderToProto(model);
  SetPrototypes(segmenter, SelectRows(model.centres, used));
  SetFigure(segmenter, kUpdatedAt, time);
  // The loss makes a good latent silhouette even out of noise, so that figure never stands alone.
  SetFigure(segmenter, "latent_silhouette", Silhouette(latent, labels, {.sample_size = 1000}).mean.value_or(0));
  SetFigure(segmenter, "input_silhouette", Silhouette(points, labels, {.sample_size = 1000}).mean.value_or(0));
  // Forwards and twice backwards through both halves.
  candidate.set_cost(6.0 * segmenter.encoder().parameters_size() * points.rows() * epochs);
}

std::vector<v1::Candidate> DeepCandidates(History snapshots, const v1::Segmenter* incumbent,
                                          const TrainOptions& options, uint64_t seed, const LossWeights& loss,
                                          FreshFit fit) {
  const DeepOptions& deep = options.deep;
  const Snapshot& latest = *snapshots.back();
  const std::vector<Features> customers = FeaturesNow(latest, deep.customers);
  std::vector<v1::Candidate> candidates;

  absl::StatusOr<Autoencoder> in_force;
  if (incumbent != nullptr && incumbent->algorithm() == options.algorithm) {
    in_force = AutoencoderFromProto(incumbent->encoder());
  }
  const auto refit_is_due = [&] {
    const double age = latest.end - FigureOf(*incumbent, kFittedAt).value_or(0);
    const int64_t windows = std::llround(age / std::max<Duration>(latest.end - latest.start, 1));
    return (options.k > 0 && FigureOf(*incumbent, "k") != options.k) ||
           (deep.refit_windows > 0 && windows % deep.refit_windows == 0);
  };

  if (!in_force.ok() || refit_is_due()) {
    v1::Candidate& candidate = candidates.emplace_back();
    candidate.set_variant("refit");
    v1::Segmenter& segmenter = *candidate.mutable_segmenter();
    *segmenter.mutable_axes() = AllFeatureAxes(customers);
    SetFigure(segmenter, kFittedAt, latest.end);
    const Matrix points = TrainingPoints(segmenter.axes(), customers, options.noise, seed);
    const auto [model, epochs] = fit(points, segmenter);
    Store(model, epochs, points, latest.end, candidate);
  }
  if (in_force.ok() && OrdersSince(FigureOf(*incumbent, kUpdatedAt).value_or(0), snapshots) >= deep.update_orders) {
    v1::Candidate& candidate = candidates.emplace_back();
    candidate.set_variant("fine-tuning");
    *candidate.mutable_segmenter() = *incumbent;
    in_force->centres = Segmenter::FromProto(*incumbent)->prototypes();
    const Matrix points = TrainingPoints(incumbent->axes(), customers, options.noise, seed);
    FineTune(*in_force, points, loss, deep.hybrid.stages, seed);
    Store(*in_force, deep.hybrid.stages.update_epochs, points, latest.end, candidate);
  }
  return candidates;
}

std::vector<v1::Candidate> PresetCandidates(History snapshots, const v1::Segmenter* incumbent,
                                            const TrainOptions& options, uint64_t seed, const LossWeights& loss) {
  const StageOptions& stages = options.deep.hybrid.stages;
  const int k = options.k > 0 ? options.k : Configuration().k;
  return DeepCandidates(snapshots, incumbent, options, seed, loss, [&](const Matrix& points, v1::Segmenter& segmenter) {
    SetFigure(segmenter, "k", k);
    return std::pair(FitDeepClustering(points, k, Configuration().latent, loss, stages, seed),
                     stages.pretrain_epochs + stages.refine_epochs);
  });
}

}  // namespace

std::vector<v1::Candidate> HybridRlCandidates(History snapshots, const v1::Segmenter* incumbent,
                                              const TrainOptions& options, uint64_t seed) {
  HybridOptions hybrid = options.deep.hybrid;
  hybrid.k = options.k;
  hybrid.min_share = options.gate.min_share;
  const auto search = [&](const Matrix& points, v1::Segmenter& segmenter) {
    HybridTrials trials(points, hybrid, seed);
    const Configuration best = BestEpisode(trials.Search(hybrid.search.method)).configuration;
    SetFigure(segmenter, "k", best.k);
    return std::pair(trials.Finish(best), trials.epochs() + hybrid.stages.refine_epochs);
  };
  return DeepCandidates(snapshots, incumbent, options, seed, kHybridLoss, search);
}

std::vector<v1::Candidate> DecCandidates(History snapshots, const v1::Segmenter* incumbent, const TrainOptions& options,
                                         uint64_t seed) {
  return PresetCandidates(snapshots, incumbent, options, seed, kDecLoss);
}

std::vector<v1::Candidate> IdecCandidates(History snapshots, const v1::Segmenter* incumbent,
                                          const TrainOptions& options, uint64_t seed) {
  return PresetCandidates(snapshots, incumbent, options, seed, kIdecLoss);
}

}  // namespace segue
