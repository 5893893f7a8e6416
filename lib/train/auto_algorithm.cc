#include "train/auto_algorithm.h"

#include <algorithm>
#include <utility>

#include "gate/blend.h"
#include "gate/foresight.h"
#include "gate/gate.h"
#include "learn/birch.h"
#include "learn/kmeans.h"
#include "learn/minibatch.h"
#include "numeric/agreement.h"
#include "numeric/distance.h"
#include "numeric/separation.h"
#include "train/ground.h"
#include "train/starts.h"

namespace segue {
namespace {

constexpr int kFewestSegments = 4;
constexpr int kMostSegments = 10;
constexpr int kCustomersPerSegment = 15;
constexpr int kShapingSteps = 32;
constexpr double kShapingShortfallWeight = 1;
constexpr size_t kSilhouetteSample = 1000;
constexpr size_t kShortlist = 2;
// Aiming above the gate's smallest share leaves a segment room to shrink.
constexpr double kShareAim = 1.7;
constexpr double kShareNeeded = 1.2;
// A candidate will serve for several windows, so it is shaped as if migration cost less than the gate charges.
constexpr double kMigrationDiscount = 0.45;
// Coarse segments score as well as fine ones when fitted, but say less and age worse. So each segment earns a little
// up to kStandardK, and beyond that has to pay its way.
constexpr double kSegmentBonus = 0.008;
constexpr double kSegmentPrice = 0.0005;
constexpr double kYouthFloor = 0.2;

// From 1 down to 0. Features are still spreading out while history is short, so segments fitted then soon lose
// separation and members, and need more of both to start with.
double Youth(History snapshots) {
  return std::min(1.0, 4.0 / static_cast<double>(snapshots.size() * snapshots.size()));
}

// Tries several segmentations of one sample, and ranks them by the reward that the gate is expected to give.
class Search {
 public:
  Search(History snapshots, const v1::Segmenter* incumbent, const TrainOptions& options, uint64_t seed)
      : options_(options), seed_(seed), ground_(SurveyGround(snapshots, options, seed)), incumbent_(incumbent) {
    const int room = static_cast<int>(ground_.customers.size()) / kCustomersPerSegment;
    most_ =
        options.k > 0 ? options.k : std::clamp(room, 2, snapshots.size() <= kYoungWindows ? kStandardK : kMostSegments);
    fewest_ = options.k > 0 ? options.k : std::min(most_, kFewestSegments);
    const bool aware = ground_.aware.has_forecast();
    if (incumbent != nullptr) {
      old_labels_ = LabelNow(*Segmenter::FromProto(*incumbent), *snapshots.back(), ground_.customers.size());
      alike_ = incumbent->has_forecast() == aware && !incumbent->has_encoder() && incumbent->local_window_ms() == 0 &&
               incumbent->labels_size() == incumbent->clusters() && incumbent->axes_size() == ground_.aware.axes_size();
    }
    rule_ = RuleOf(options.gate, {.first_forecast = aware && incumbent != nullptr && !incumbent->has_forecast()});
    goals_ = {.foresight_weight = ground_.foresight_weight,
              .separation_weight = aware ? kSeparationWeight : kGeometryWeight,
              .shortfall_weight = aware ? kShapingShortfallWeight : 0,
              .migration_weight = kMigrationDiscount * rule_.migration_weight,
              .min_share = kShareAim * (1 + Youth(snapshots)) * options.gate.min_share};
    standard_ = KMeans(ground_.terrain.space, std::clamp(kStandardK, fewest_, most_));
    floor_ = (kSeparationFloor + kYouthFloor * Youth(snapshots)) * SilhouetteOf(standard_.labels);
  }

  std::vector<v1::Candidate> Run() {
    if (incumbent_ != nullptr) TryWarmStarts();
    if (tried_.empty() || options_.gate.policy != Policy::kIncremental) {
      TryFreshStarts();
      TryPublished();
    }
    std::ranges::stable_sort(tried_, std::greater(), &Option::rank);
    std::vector<v1::Candidate> shortlist;
    for (Option& option : std::span(tried_).first(std::min(tried_.size(), kShortlist))) {
      option.candidate.set_cost(ground_.work);
      shortlist.push_back(std::move(option.candidate));
    }
    return shortlist;
  }

 private:
  struct Option {
    std::pair<bool, double> rank;  // whether every segment is large enough, then the expected reward
    v1::Candidate candidate;
  };

  void TryWarmStarts() {
    const Matrix& points = ground_.terrain.points;
    Matrix start = MeansOf(points, old_labels_);
    if (alike_) {
      const Segmenter old = *Segmenter::FromProto(*incumbent_);
      const Terrain as_before{old.Place(ground_.customers), ground_.terrain.space, ground_.terrain.forecast};
      start = CarryOver(old.prototypes(), as_before.points, points);
      // A new forecast moves customers by itself, so a model that has only lost its shape is mended with the old one.
      if (SilhouetteOf(old_labels_) < floor_ || !LargeEnough(old_labels_, old.clusters())) {
        v1::Segmenter kept = *incumbent_;
        kept.clear_algorithm();
        Shape(as_before, kept, Usable(as_before.points, old.prototypes()), "touch-up");
      }
    }
    start = Usable(points, start);
    Shape(start, "warm start");
    if (start.rows() > 1) Shape(MergeTwo(points, start), "merge");
    if (std::cmp_less(start.rows(), most_)) {
      Shape(SplitOne(points, start, seed_), "split");
    } else if (start.rows() > 1) {
      Shape(SplitOne(points, MergeTwo(points, start), seed_), "merge and split");
    }
  }

  // Every k if there is nothing to build on, and otherwise one, by lot.
  void TryFreshStarts() {
    const int lot = fewest_ + static_cast<int>(seed_ / 3 % (most_ - fewest_ + 1));
    for (int k = fewest_; k <= most_; ++k) {
      if (k == lot || !alike_) Shape(KMeans(ground_.terrain.points, k).centres, "fresh start");
    }
  }

  // The selective-updating paper's algorithms take turns: they seldom win, and each costs as much as a warm start.
  void TryPublished() {
    const auto k = static_cast<int>(standard_.centres.rows());
    const auto enter = [&](const char* algorithm, const Clustering& fit, const Matrix& prototypes,
                           const Labels& labels) {
      v1::Segmenter segmenter = ground_.plain;
      segmenter.set_algorithm(algorithm);
      SetPrototypes(segmenter, prototypes, labels);
      ground_.work += static_cast<double>(fit.work);
      Consider(std::move(segmenter), "refit", fit.labels);
    };
    const Matrix& space = ground_.terrain.space;
    if (const uint64_t turn = seed_ % 3; turn == 0) {
      enter("kmeans", standard_, standard_.centres, {});
    } else if (turn == 1) {
      const Clustering fit = FitMiniBatch(space, {.k = k, .restarts = 1, .max_epochs = 10, .seed = seed_});
      enter("minibatch-kmeans", fit, fit.centres, {});
    } else {
      const BirchClustering fit = FitBirch(space, {.k = k, .max_subclusters = 128, .weighted = true});
      enter("birch", fit, fit.subclusters.centres, fit.cluster_of);
    }
  }

  Matrix Usable(const Matrix& points, const Matrix& prototypes) const {
    Matrix usable = WithoutDeserted(points, prototypes, options_.gate.min_share / 2);
    while (std::cmp_greater(usable.rows(), most_)) usable = MergeTwo(points, usable);
    return usable;
  }

  void Shape(const Matrix& start, const char* variant) { Shape(ground_.terrain, ground_.aware, start, variant); }

  void Shape(const Terrain& terrain, v1::Segmenter segmenter, Matrix prototypes, const char* variant) {
    if (prototypes.rows() < std::min<size_t>(fewest_, standard_.centres.rows())) return;
    Labels labels = AssignNearest(terrain.points, prototypes).labels;
    if (!segmenter.has_forecast()) {
      // The silhouette alone is best served by one giant segment and a few slivers, so it is not climbed.
      Clustering fit = RefineKMeans(terrain.points, prototypes, {.max_iterations = kShapingSteps});
      ground_.work += static_cast<double>(fit.work);
      labels = std::move(fit.labels);
      prototypes = std::move(fit.centres);
    } else if (prototypes.rows() > 1) {
      BorderGoals goals = goals_;
      goals.separation_to_spare = SilhouetteOf(labels) - floor_;

      Matrix shaped = ShapeBorders(terrain, prototypes, Homes(labels), goals, kShapingSteps);
      ground_.work += 3.0 * kShapingSteps * static_cast<double>(terrain.points.size() * prototypes.rows());
      if (WithoutDeserted(terrain.points, shaped, 0).rows() == shaped.rows()) {
        labels = AssignNearest(terrain.points, shaped).labels;
        prototypes = std::move(shaped);
      }
    }
    SetPrototypes(segmenter, prototypes);
    Consider(std::move(segmenter), variant, labels);
  }

  // For each customer, the cluster of `labels` that continues their present segment.
  Labels Homes(const Labels& labels) const {
    if (old_labels_.empty()) return {};
    const std::vector<int> heirs = AlignLabels(CrossTabulate(labels, old_labels_));
    Labels homes = old_labels_;
    for (int& home : homes) home = heirs[home];
    return homes;
  }

  bool LargeEnough(const Labels& labels, int clusters) const {
    std::vector<double> sizes(clusters);
    for (const int label : labels) ++sizes[label];
    return std::ranges::min(sizes) >= kShareNeeded * options_.gate.min_share * static_cast<double>(labels.size());
  }

  void Consider(v1::Segmenter segmenter, const char* variant, const Labels& labels) {
    const auto k = static_cast<int>(segmenter.clusters());

    const double silhouette = SilhouetteOf(labels);
    const double moved = old_labels_.empty() ? 0 : NormalisedMinimumErrorDistance(CrossTabulate(old_labels_, labels));
    const double reward =
        goals_.foresight_weight * MeasureForesight(labels, ground_.terrain.forecast).share.value_or(0) +
        goals_.separation_weight * silhouette - goals_.shortfall_weight * std::max(0.0, floor_ - silhouette) -
        kMigrationDiscount * rule_.MigrationCost(moved) - kSegmentPrice * k + kSegmentBonus * std::min(k, kStandardK);
    Option& option = tried_.emplace_back(Option{{LargeEnough(labels, k), reward}});
    *option.candidate.mutable_segmenter() = std::move(segmenter);
    option.candidate.set_variant(variant);
  }

  Clustering KMeans(const Matrix& points, int k) {
    Clustering fit = FitKMeans(points, {.k = k, .restarts = 1, .max_iterations = 15, .seed = seed_});
    ground_.work += static_cast<double>(fit.work);
    return fit;
  }

  double SilhouetteOf(const Labels& labels) {
    const SilhouetteScore score = Silhouette(ground_.terrain.space, labels, {kSilhouetteSample, seed_});
    ground_.work += static_cast<double>(score.work);
    return score.mean.value_or(0);
  }

  const TrainOptions& options_;
  uint64_t seed_;
  Ground ground_;
  const v1::Segmenter* incumbent_;
  Labels old_labels_;
  bool alike_ = false;  // the incumbent's prototypes are centres in a space like the terrain's
  int fewest_ = 0, most_ = 0;
  GateRule rule_;
  BorderGoals goals_;
  Clustering standard_;  // plain k-means, whose separation sets the floor
  double floor_ = 0;
  std::vector<Option> tried_;
};

}  // namespace

std::vector<v1::Candidate> AutoCandidates(History snapshots, const v1::Segmenter* incumbent,
                                          const TrainOptions& options, uint64_t seed) {
  return Search(snapshots, incumbent, options, seed).Run();
}

}  // namespace segue
