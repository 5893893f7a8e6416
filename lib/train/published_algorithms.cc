#include "train/published_algorithms.h"

#include <algorithm>

#include "learn/birch.h"
#include "learn/kmeans.h"
#include "learn/minibatch.h"
#include "learn/selection.h"
#include "train/preprocess.h"

namespace segue {
namespace {

// What the three algorithms share.
struct Problem {
  Problem(History snapshots, const v1::Segmenter* incumbent, const TrainOptions& options, uint64_t seed) {
    v1::Segmenter& segmenter = *candidate.mutable_segmenter();
    *segmenter.mutable_axes() = ReferenceAxes(snapshots, incumbent, options);
    segmenter.set_reference_axes(true);
    if (options.window_local) segmenter.set_local_window_ms(snapshots.back()->end - snapshots.back()->start);

    const auto serialized = [](const v1::Axis& axis) { return axis.SerializeAsString(); };
    const bool continues = incumbent != nullptr && incumbent->algorithm() == options.algorithm &&
                           std::ranges::equal(incumbent->axes(), segmenter.axes(), {}, serialized, serialized);
    int k = options.k;
    if (continues && incumbent->clusters() > 1) {
      earlier = incumbent;
      if (k == 0) k = static_cast<int>(FigureOf(*incumbent, "k").value_or(0));
      partial = options.gate.policy == Policy::kIncremental && FigureOf(*incumbent, "k") == k;
    }
    if (k > 0) selection.min_k = selection.max_k = k;
    if (options.gate.quality == QualityMeasure::kBlend) selection.min_share = options.gate.min_share;
    selection.silhouette = {.sample_size = static_cast<size_t>(options.gate.silhouette_sample), .seed = seed};

    const History pooled = snapshots.last(std::min<size_t>(snapshots.size(), partial ? 1 : options.fit_windows));
    points = TrainingPoints(segmenter.axes(), PooledCustomers(pooled, options), options.noise, seed);
    candidate.set_variant(partial ? "partial fit" : "refit");
  }

  bool k_is_known() const { return selection.min_k == selection.max_k; }
  Matrix earlier_prototypes() const { return Segmenter::FromProto(*earlier)->prototypes(); }
  std::vector<double> earlier_weights() const { return {earlier->weights().begin(), earlier->weights().end()}; }

  std::vector<v1::Candidate> Solve(absl::FunctionRef<Clustering(int k)> fit) {
    if (points.rows() == 0) return {};
    const Selected<Clustering> chosen =
        k_is_known() ? Selected<Clustering>{fit(selection.min_k), selection.min_k} : ChooseK(points, selection, fit);
    return Finish(chosen.k, chosen.fit.work, chosen.fit.centres, {}, chosen.fit.sizes);
  }

  std::vector<v1::Candidate> Finish(int k, int64_t work, const Matrix& prototypes, const Labels& labels,
                                    const std::vector<double>& weights) {
    v1::Segmenter& segmenter = *candidate.mutable_segmenter();
    SetPrototypes(segmenter, prototypes, labels);
    SetFigure(segmenter, "k", k);
    segmenter.mutable_weights()->Assign(weights.begin(), weights.end());
    candidate.set_cost(static_cast<double>(work));
    return {std::move(candidate)};
  }

  v1::Candidate candidate;
  const v1::Segmenter* earlier = nullptr;  // the incumbent, if it is the same algorithm's on the same axes
  bool partial = false;
  SelectionOptions selection;
  Matrix points;
};

}  // namespace

std::vector<v1::Candidate> MiniBatchCandidates(History snapshots, const v1::Segmenter* incumbent,
                                               const TrainOptions& options, uint64_t seed) {
  Problem problem(snapshots, incumbent, options, seed);
  return problem.Solve([&](int k) {
    const MiniBatchOptions settings{.k = k, .seed = seed};
    if (!problem.partial) return FitMiniBatch(problem.points, settings);
    return PartialFitMiniBatch(problem.points, problem.earlier_prototypes(), problem.earlier_weights(), settings);
  });
}

std::vector<v1::Candidate> KMeansCandidates(History snapshots, const v1::Segmenter* incumbent,
                                            const TrainOptions& options, uint64_t seed) {
  Problem problem(snapshots, incumbent, options, seed);
  return problem.Solve([&](int k) {
    const KMeansOptions settings{.k = k, .restarts = 3, .seed = seed};
    if (!problem.partial) return FitKMeans(problem.points, settings);
    return RefineKMeans(problem.points, problem.earlier_prototypes(), settings);
  });
}

std::vector<v1::Candidate> BirchCandidates(History snapshots, const v1::Segmenter* incumbent,
                                           const TrainOptions& options, uint64_t seed) {
  Problem problem(snapshots, incumbent, options, seed);
  if (problem.points.rows() == 0) return {};
  SelectionOptions& selection = problem.selection;
  const v1::Segmenter* earlier = problem.earlier;
  if (options.birch_threshold > 0) {
    selection.thresholds = {options.birch_threshold};
  } else if (earlier != nullptr) {
    selection.thresholds = {FigureOf(*earlier, "threshold").value_or(BirchOptions().threshold)};
  }

  Selected<BirchClustering> chosen{.k = selection.min_k};
  if (problem.k_is_known() && selection.thresholds.size() == 1) {
    const BirchOptions settings{.k = chosen.k, .threshold = selection.thresholds.front()};
    Subclusters tree;
    if (problem.partial) {
      tree = {problem.earlier_prototypes(), problem.earlier_weights(),
              std::vector(earlier->scatters().begin(), earlier->scatters().end()),
              FigureOf(*earlier, "threshold").value_or(settings.threshold)};
    }
    chosen.fit = FitBirch(problem.points, settings, tree);
  } else {
    chosen = ChooseBirch(problem.points, selection, {});
  }

  const Subclusters& tree = chosen.fit.subclusters;
  v1::Segmenter& segmenter = *problem.candidate.mutable_segmenter();
  segmenter.mutable_scatters()->Assign(tree.scatters.begin(), tree.scatters.end());
  SetFigure(segmenter, "threshold", tree.threshold);
  return problem.Finish(chosen.k, chosen.fit.work, tree.centres, chosen.fit.cluster_of, tree.counts);
}

}  // namespace segue
