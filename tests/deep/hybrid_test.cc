#include "deep/hybrid.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "learn/blobs.h"
#include "numeric/distance.h"

namespace segue {
namespace {

const HybridOptions kQuick = {
    .stages = {.pretrain_epochs = 20, .refine_epochs = 5}, .search = {.episodes = 12}, .teaching_steps = 10};

Labels Assign(const Autoencoder& model, const Matrix& points) {
  return AssignNearest(model.encoder.Apply(points), model.centres).labels;
}

TrialResult Hill(Configuration tried) {
  return {.reward = 5.0 - std::abs(tried.k - 8) - 0.3 * std::abs(tried.latent - 17) + tried.spectral, .labels = {0, 1}};
}

TEST(Search, TheQNetworkLearnsWhereTheRewardIsAndRandomSearchDoesNot) {
  const auto late_reward = [](SearchMethod method) {
    double total = 0;
    for (uint64_t seed = 0; seed < 5; ++seed) {
      const std::vector<Episode> episodes = SearchConfigurations(Hill, {.method = method}, seed);
      EXPECT_EQ(episodes.size(), 151);
      for (size_t i = 101; i < episodes.size(); ++i) total += episodes[i].reward;
    }
    return total / 250;
  };
  // The best action earns 6, and the average one 1.4.
  EXPECT_GT(late_reward(SearchMethod::kQNetwork), 3.2);
  EXPECT_NEAR(late_reward(SearchMethod::kRandom), 1.4, 0.5);
}

TEST(Search, ReachesEveryActionAndNoOther) {
  std::set<Configuration> tried;
  for (const Episode& episode : SearchConfigurations(Hill, {.method = SearchMethod::kRandom, .episodes = 3000}, 1)) {
    tried.insert(episode.configuration);
  }
  EXPECT_EQ(tried.size(), 8 * 16 * 2);
  EXPECT_EQ(*tried.begin(), (Configuration{3, 5, false}));
  EXPECT_EQ(*tried.rbegin(), (Configuration{10, 20, true}));
}

TEST(Hybrid, ATrialDoesNotDependOnThoseBeforeIt) {
  const Matrix points = MakeBlobs(200, 6, 4, 3, 1).points;
  HybridTrials first(points, kQuick, 7);
  HybridTrials second(points, kQuick, 7);
  second.Try({6, 8, true});
  second.Try({4, 5, false});
  EXPECT_EQ(first.Try({4, 8, true}).reward, second.Try({4, 8, true}).reward);
  EXPECT_EQ(first.Finish({4, 8, true}).centres, second.Finish({4, 8, true}).centres);
}

TEST(Hybrid, ATinyClusterEarnsTheLowestReward) {
  Matrix points = MakeBlobs(300, 4, 2, 8, 1).points;
  points(0, 2) = 200;
  HybridOptions lenient = kQuick;
  lenient.min_share = 0;
  EXPECT_EQ(HybridTrials(points, kQuick, 1).Try({3, 5}).reward, HybridTrials::kUnusableReward);
  EXPECT_GT(HybridTrials(points, lenient, 1).Try({3, 5}).reward, 0);
}

TEST(Hybrid, CopesWithTooFewOrIdenticalPoints) {
  for (const size_t rows : {1, 2, 3, 11, 40}) {
    for (const Matrix& points : {MakeBlobs(rows, 3, 1, 0, rows).points, Matrix(rows, 1)}) {
      HybridTrials trials(points, {.stages = {.refine_epochs = 2}, .trial_epochs = 2, .teaching_steps = 2}, 1);
      for (const bool spectral : {false, true}) {
        EXPECT_TRUE(std::isfinite(trials.Try({10, 5, spectral}).reward));
        const Autoencoder model = trials.Finish({10, 5, spectral});
        EXPECT_THAT(model.centres.rows(), testing::AllOf(testing::Ge(1), testing::Le(rows)));
        EXPECT_TRUE(Network::FromParameters(model.encoder.Widths(), model.encoder.Parameters())) << "not finite";
      }
    }
  }
}

TEST(Stages, DecAndIdecFindPlainGroups) {
  const Blobs blobs = MakeBlobs(400, 5, 3, 9, 2);
  for (const LossWeights& weights : {kDecLoss, kIdecLoss}) {
    const Autoencoder model = FitDeepClustering(blobs.points, 3, 10, weights, kQuick.stages, 1);
    EXPECT_GT(Agreement(Assign(model, blobs.points), blobs.truth), 0.97);
  }
}

TEST(Stages, FineTuningFollowsADriftThatTheFrozenModelLoses) {
  const Blobs start = MakeBlobs(500, 5, 3, 8, 3);
  const Autoencoder frozen = FitDeepClustering(start.points, 3, 10, kHybridLoss, kQuick.stages, 1);
  Autoencoder tuned = frozen;
  Blobs now;
  for (int window = 1; window <= 10; ++window) {
    now = MakeBlobs(500, 5, 3, 8, 10 + window);
    for (size_t row = 0; row < 500; ++row) now.points(row, 0) += 0.5 * window;
    FineTune(tuned, now.points, kHybridLoss, {}, window);
  }
  EXPECT_LT(Agreement(Assign(frozen, now.points), now.truth), 0.6);
  EXPECT_GT(Agreement(Assign(tuned, now.points), now.truth), 0.9);
}

}  // namespace
}  // namespace segue
