#include "train/auto_algorithm.h"

#include <algorithm>
#include <cmath>
#include <numeric>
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
#include "train/preprocess.h"
#include "train/starts.h"

namespace segue {
namespace {

constexpr int kFewestSegments = 4;
constexpr int kMostSegments = 10;
constexpr int kCustomersPerSegment = 15;
constexpr int kShapingSteps = 28;
// A warm start is nearly there, and long strides would only scatter its customers.
constexpr float kStride = 0.3F;
constexpr float kWarmStride = 0.15F;
constexpr int kLloydSteps = 32;
constexpr double kShapingShortfallWeight = 1.5;
constexpr size_t kSilhouetteSample = 1000;
// A runner-up goes to the gate too if its expected reward is within this of the best.
constexpr double kContention = 0.05;
// Aiming above the gate's smallest share and floor leaves a segment room to shrink, and to lose shape.
constexpr double kShareAim = 1.6;
constexpr double kShareNeeded = 1.2;
constexpr double kFloorAim = kSeparationFloor + 0.02;
constexpr double kYouthFloor = 0.15;
// A candidate will serve for several windows, so it is ranked as if migration cost less than the gate charges.
constexpr double kMigrationDiscount = 0.7;
// For this many windows segments are still finding their form, and borders are held less firmly where they were.
constexpr size_t kSettlingWindows = 5;
constexpr double kSettlingMigrationShare = 0.3;
// Coarse segments score as well as fine ones when fitted, but say less and age worse. So each segment earns a little.
// Without a forecast that ends at kStandardK, and beyond it a segment has to pay its way.
constexpr double kSegmentBonus = 0.008;
constexpr double kSegmentPrice = 0.0005;
// Customers crossing borders by themselves cost nothing up to the first ratio to plain k-means, and this weight from
// the second on.
constexpr double kWanderingWeight = 0.3;
constexpr double kFreeWandering = 1;
constexpr double kDearWandering = 1.2;

// From 1 down towards 0. Features are still spreading out while history is short, so segments fitted then soon lose
// separation and members, and need more of both to start with.
double Youth(History snapshots) { return std::min(1.0, std::pow(2 / static_cast<double>(snapshots.size()), 1.3)); }

// How many of the first customers have another label `now`.
double Crossings(const Labels& earlier, const Labels& now) {
  return std::transform_reduce(earlier.begin(), earlier.end(), now.begin(), 0.0, std::plus(), std::not_equal_to());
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
    std::optional<Segmenter> old;
    if (incumbent != nullptr) {
      old = *Segmenter::FromProto(*incumbent);
      alike_ = incumbent->has_forecast() == aware() && !incumbent->has_encoder() && incumbent->local_window_ms() == 0 &&
               incumbent->labels_size() == incumbent->clusters() && incumbent->axes_size() == ground_.aware.axes_size();
      old_points_ = old->Place(FeaturesNow(*snapshots.back(), ground_.customers.size(), old->local_window() > 0));
      old_labels_ = old->Label(old_points_);
    }
    rule_ = RuleOf(options.gate, {.young = snapshots.size() <= kYoungWindows,
                                  .first_forecast = aware() && incumbent != nullptr && !incumbent->has_forecast()});
    standard_ = KMeans(ground_.terrain.space, std::clamp(kStandardK, fewest_, most_));
    floor_ = (kFloorAim + kYouthFloor * Youth(snapshots)) * SilhouetteOf(standard_.labels);
    const bool settled = alike_ && snapshots.size() > kSettlingWindows;
    goals_ = {.foresight_weight = ground_.foresight_weight,
              .separation_weight = aware() ? kSeparationWeight : kGeometryWeight,
              .shortfall_weight = aware() ? kShapingShortfallWeight : 0,
              .migration_weight = RuleOf(options.gate).migration_weight * (settled ? 1 : kSettlingMigrationShare),
              .wandering_weight = aware() && old ? WanderingWeight(*old) : 0,
              .min_share = kShareAim * (1 + Youth(snapshots)) * options.gate.min_share};
  }

  std::vector<v1::Candidate> Run() {
    if (incumbent_ != nullptr) TryWarmStarts();
    if (tried_.empty() || options_.gate.policy != Policy::kIncremental) {
      TryFreshStarts();
      TryPublished();
    }
    std::ranges::stable_sort(tried_, std::greater(), &Option::rank);
    std::vector<v1::Candidate> shortlist;
    for (Option& option : std::span(tried_).first(std::min<size_t>(tried_.size(), 2))) {
      if (option.rank.second < tried_.front().rank.second - kContention) break;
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

  bool aware() const { return ground_.aware.has_forecast(); }

  double WanderingWeight(const Segmenter& old) const {
    const Matrix earlier = TrainingPoints(ground_.plain.axes(), ground_.earlier);
    const double usual = Crossings(AssignNearest(earlier, standard_.centres).labels, standard_.labels);
    const double ratio = Crossings(old.Label(old.Place(ground_.earlier)), old_labels_) / (usual + 1);
    return kWanderingWeight * std::clamp((ratio - kFreeWandering) / (kDearWandering - kFreeWandering), 0.0, 1.0);
  }

  void TryWarmStarts() {
    const Matrix& points = ground_.terrain.points;
    const Matrix start = Usable(alike_ ? CarryOver(Segmenter::FromProto(*incumbent_)->prototypes(), old_points_, points)
                                       : MeansOf(points, old_labels_));
    Shape(start, "warm start", kWarmStride);
    // With a forecast, fewer segments can only foresee less.
    if (start.rows() > 1 && !aware()) Shape(MergeTwo(points, start), "merge");
    if (std::cmp_less(start.rows(), most_)) {
      Matrix grown = SplitOne(points, start, seed_);
      for (size_t k = start.rows() + 1; aware() && std::cmp_less(k, most_); ++k) grown = SplitOne(points, grown, seed_);
      Shape(grown, "split");
    } else if (start.rows() > 1) {
      Shape(SplitOne(points, MergeTwo(points, start), seed_), "merge and split");
    }
  }

  // With a forecast, the most segments. Without, every k if there is nothing to build on, and otherwise one, by lot.
  void TryFreshStarts() {
    const int lot = aware() ? most_ : fewest_ + static_cast<int>(seed_ / 3 % (most_ - fewest_ + 1));
    for (int k = fewest_; k <= most_; ++k) {
      if (k == lot || (!alike_ && !aware())) Shape(KMeans(ground_.terrain.points, k).centres, "fresh start");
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

  Matrix Usable(const Matrix& prototypes) const {
    const Matrix& points = ground_.terrain.points;
    Matrix usable = WithoutDeserted(points, prototypes, options_.gate.min_share / 2);
    while (std::cmp_greater(usable.rows(), most_)) usable = MergeTwo(points, usable);
    return usable;
  }

  void Shape(Matrix prototypes, const char* variant, float stride = kStride) {
    const Terrain& terrain = ground_.terrain;
    if (prototypes.rows() < std::min<size_t>(fewest_, standard_.centres.rows())) return;
    Labels labels = AssignNearest(terrain.points, prototypes).labels;
    if (!aware()) {
      // The silhouette alone is best served by one giant segment and a few slivers, so it is not climbed.
      Clustering fit = RefineKMeans(terrain.points, prototypes, {.max_iterations = kLloydSteps});
      ground_.work += static_cast<double>(fit.work);
      labels = std::move(fit.labels);
      prototypes = std::move(fit.centres);
    } else if (prototypes.rows() > 1) {
      BorderGoals goals = goals_;
      goals.separation_to_spare = SilhouetteOf(labels) - floor_;

      Matrix shaped = ShapeBorders(terrain, prototypes, Homes(labels), goals, kShapingSteps, stride);
      ground_.work += 3.0 * kShapingSteps * static_cast<double>(terrain.points.size() * prototypes.rows());
      if (WithoutDeserted(terrain.points, shaped, 0).rows() == shaped.rows()) {
        labels = AssignNearest(terrain.points, shaped).labels;
        prototypes = std::move(shaped);
      }
    }
    v1::Segmenter segmenter = ground_.aware;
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
        kMigrationDiscount * rule_.MigrationCost(moved) - kSegmentPrice * k +
        kSegmentBonus * std::min(k, aware() ? kMostSegments : kStandardK);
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
  Matrix old_points_;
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
