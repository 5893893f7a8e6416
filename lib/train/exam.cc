#include "train/exam.h"

#include <algorithm>
#include <numeric>

#include "learn/kmeans.h"
#include "numeric/agreement.h"
#include "numeric/rows.h"
#include "numeric/separation.h"
#include "numeric/summary.h"
#include "train/algorithms.h"
#include "train/preprocess.h"

namespace segue {
namespace {

// Enough to know a share to within about half a point.
constexpr size_t kBlendRows = 5000;
constexpr size_t kOutcomeRows = 10'000;
constexpr size_t kFloorSample = 1000;

Labels Pick(const Labels& labels, std::span<const size_t> rows) {
  Labels picked(rows.size());
  std::ranges::transform(rows, picked.begin(), [&](size_t row) { return labels[row]; });
  return picked;
}

std::string PlacementOf(v1::Segmenter segmenter) {
  segmenter.clear_prototypes();
  segmenter.clear_labels();
  segmenter.clear_clusters();
  return segmenter.SerializeAsString();
}

}  // namespace

Exam::Exam(History snapshots, const v1::Segmenter* incumbent, const TrainOptions& options, uint64_t seed)
    : snapshot_(*snapshots.back()), options_(options), seed_(seed), outcome_(OutcomeFor(snapshot_, options.outcome)) {
  const bool blend = blended();
  now_ = FeaturesNow(snapshot_, blend ? kBlendRows : kAllRows, options.window_local);
  for (size_t row = 0; row < now_.size(); ++row) {
    if (!options.window_local || now_[row][kFrequency] > 0) scored_.push_back(row);
  }
  const bool published = AlgorithmNamed(options.algorithm).published_gate;
  const Axes space = published ? ReferenceAxes(snapshots, incumbent, options) : BehaviourAxes(now_);
  points_ = SelectRows(TrainingPoints(space, now_), scored_);

  if (blend) {
    const KMeansOptions quick{
        .k = kStandardK, .restarts = 1, .max_iterations = 15, .seed = seed, .sample_per_cluster = 256};
    const SilhouetteScore plain = Silhouette(points_, FitKMeans(points_, quick).labels, {kFloorSample, seed});
    floor_ = kSeparationFloor * plain.mean.value_or(0);
  }
  if (!blend && !options.describe) return;
  before_ = FeaturesBefore(snapshot_, kOutcomeRows);
  for (size_t row = 0; row < before_.size(); ++row) {
    if (const std::optional<float> outcome = OutcomeOf(snapshot_.rows[row], outcome_)) {
      observed_.push_back(row);
      outcomes_.push_back(*outcome);
    }
  }
}

Exam::Marks Exam::Mark(const v1::Segmenter& proto) {
  const Segmenter segmenter = *Segmenter::FromProto(proto);
  const bool local = segmenter.local_window() > 0;
  if (std::string placement = PlacementOf(proto); placement != placement_) {
    placement_ = std::move(placement);
    placed_now_ = segmenter.Place(now_);
    placed_before_ = local ? Matrix() : segmenter.Place(before_);
  }
  Marks marks;
  marks.now =
      local == options_.window_local ? segmenter.Label(placed_now_) : LabelNow(segmenter, snapshot_, now_.size());
  std::vector<double> sizes(segmenter.clusters());
  for (const size_t row : scored_) ++sizes[marks.now[row]];
  marks.score.set_segments(std::ranges::count_if(sizes, [](double size) { return size > 0; }));
  if (!scored_.empty()) marks.score.set_smallest_share(std::ranges::min(sizes) / static_cast<double>(scored_.size()));
  MarkSeparation(marks);

  if (local || before_.empty()) return marks;
  marks.before = segmenter.Label(placed_before_);
  marks.foresight = MeasureForesight(Pick(marks.before, observed_), outcomes_);
  if (marks.foresight.share) marks.score.set_foresight(*marks.foresight.share);
  return marks;
}

void Exam::MarkSeparation(Marks& marks) const {
  const auto sample_size = static_cast<size_t>(options_.gate.silhouette_sample);
  SilhouetteScore silhouette = Silhouette(points_, Pick(marks.now, scored_), {sample_size, seed_});
  if (!silhouette.mean) return;
  marks.score.set_silhouette(*silhouette.mean);
  std::vector<double> fresh, returning;
  for (size_t i = 0; i < silhouette.rows.size(); ++i) {
    (snapshot_.rows[scored_[silhouette.rows[i]]].returning ? returning : fresh).push_back(silhouette.values[i]);
  }
  if (!fresh.empty()) marks.score.set_new_silhouette(Mean(fresh));
  if (!returning.empty()) marks.score.set_returning_silhouette(Mean(returning));
  marks.silhouettes = std::move(silhouette.values);
}

bool Exam::Grade(std::span<Marks* const> rivals) const {
  const bool with_foresight =
      blended() && std::ranges::any_of(rivals, [](const Marks* marks) { return marks->foresight.signal; });
  for (Marks* marks : rivals) {
    v1::Score& score = marks->score;
    if (!score.has_silhouette()) continue;
    score.set_quality(blended() ? BlendFor(with_foresight).Quality(score) : score.silhouette());
  }
  return with_foresight;
}

v1::Contender Exam::Compare(const Marks& incumbent, const Marks& candidate, bool with_foresight) const {
  v1::Contender contender;
  *contender.mutable_score() = candidate.score;
  const Contingency table = CrossTabulate(Pick(incumbent.now, scored_), Pick(candidate.now, scored_));
  contender.set_ari(AdjustedRandIndex(table));
  contender.set_med(MinimumErrorDistance(table));
  contender.set_nmed(NormalisedMinimumErrorDistance(table));
  const double silhouette_error = PairedError(candidate.silhouettes, incumbent.silhouettes);
  const double foresight_error = PairedError(candidate.foresight.parts, incumbent.foresight.parts);
  contender.set_gain_error(
      blended() ? BlendFor(with_foresight).Error(candidate.score, incumbent.score, foresight_error, silhouette_error)
                : silhouette_error);
  return contender;
}

double Exam::mean_outcome() const {
  return outcomes_.empty() ? 0 : std::reduce(outcomes_.begin(), outcomes_.end(), 0.0) / std::ssize(outcomes_);
}

void Exam::Count(v1::Verdict& verdict) const {
  const auto returning = std::ranges::count_if(scored_, [&](size_t row) { return snapshot_.rows[row].returning; });
  verdict.set_customers(snapshot_.customers);
  verdict.set_returning_customers(returning);
  verdict.set_new_customers(std::ssize(scored_) - returning);
  verdict.set_inactive_customers(std::ssize(now_) - std::ssize(scored_));
  verdict.set_silhouette_sample(std::min<int64_t>(std::ssize(scored_), options_.gate.silhouette_sample));
}

}  // namespace segue
