#include "train/algorithms.h"

#include <algorithm>
#include <array>

#include "numeric/rows.h"
#include "train/auto_algorithm.h"
#include "train/deep_algorithms.h"
#include "train/published_algorithms.h"

namespace segue {

std::span<const Algorithm> Algorithms() {
  static constexpr auto kAlgorithms = std::to_array<Algorithm>({
      {"auto", AutoCandidates},
      {"minibatch-kmeans", MiniBatchCandidates, true},
      {"kmeans", KMeansCandidates, true},
      {"birch", BirchCandidates, true},
      {"hybrid-rl", HybridRlCandidates},
      {"dec", DecCandidates},
      {"idec", IdecCandidates},
  });
  return kAlgorithms;
}

const Algorithm& AlgorithmNamed(std::string_view name) {
  const auto found = std::ranges::find(Algorithms(), name, &Algorithm::name);
  return found == Algorithms().end() ? Algorithms().front() : *found;
}

std::vector<v1::Candidate> Fit(History snapshots, const v1::Segmenter* incumbent, const TrainOptions& options,
                               uint64_t seed) {
  const Algorithm& algorithm = AlgorithmNamed(options.algorithm);
  std::vector<v1::Candidate> candidates = algorithm.fit(snapshots, incumbent, options, seed);
  // A fit that diverged is no candidate, and everything after this may rely on the rest.
  std::erase_if(candidates, [](const v1::Candidate& one) { return !Segmenter::FromProto(one.segmenter()).ok(); });
  for (v1::Candidate& candidate : candidates) {
    candidate.set_fitted_at_ms(snapshots.back()->end);
    v1::Segmenter& segmenter = *candidate.mutable_segmenter();
    if (segmenter.algorithm().empty()) segmenter.set_algorithm(std::string(algorithm.name));
  }
  return candidates;
}

void SetPrototypes(v1::Segmenter& segmenter, const Matrix& prototypes, const Labels& labels) {
  segmenter.mutable_prototypes()->Assign(prototypes.data(), prototypes.data() + prototypes.size());
  segmenter.clear_labels();
  for (size_t row = 0; row < prototypes.rows(); ++row) segmenter.add_labels(labels.empty() ? row : labels[row]);
  segmenter.set_clusters(labels.empty() ? prototypes.rows() : LabelCount(labels));
}

void SetFigure(v1::Segmenter& segmenter, std::string_view name, double value) {
  auto& figures = *segmenter.mutable_figures();
  const auto found = std::ranges::find(figures, name, &v1::Figure::name);
  v1::Figure& figure = found == figures.end() ? *figures.Add() : *found;
  figure.set_name(std::string(name));
  figure.set_value(value);
}

std::optional<double> FigureOf(const v1::Segmenter& segmenter, std::string_view name) {
  const auto found = std::ranges::find(segmenter.figures(), name, &v1::Figure::name);
  return found == segmenter.figures().end() ? std::nullopt : std::optional(found->value());
}

}  // namespace segue
