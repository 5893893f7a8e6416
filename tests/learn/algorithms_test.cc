#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "learn/birch.h"
#include "learn/blobs.h"
#include "learn/kmeans.h"
#include "learn/minibatch.h"
#include "learn/selection.h"
#include "numeric/distance.h"

namespace segue {
namespace {

using testing::ElementsAre;

Matrix OnALine(const std::vector<float>& values) {
  Matrix points(values.size(), 1);
  std::ranges::copy(values, points.data());
  return points;
}

double Sum(const std::vector<double>& values) { return std::reduce(values.begin(), values.end()); }

TEST(KMeans, RefiningKeepsTheOrderAndReusesAnIdleCentre) {
  const Clustering fit = RefineKMeans(OnALine({0, 2, 10, 12, 30}), OnALine({9, 1000, 0}), {});
  EXPECT_EQ(fit.centres, OnALine({11, 30, 1}));
}

TEST(KMeans, WeightsCountAsRepeats) {
  const std::vector<float> weights = {3, 1, 1};
  const Clustering fit = RefineKMeans(OnALine({0, 4, 100}), OnALine({0, 100}), {}, weights);
  EXPECT_EQ(fit.centres, OnALine({1, 100}));
  EXPECT_THAT(fit.sizes, ElementsAre(4, 1));
  EXPECT_EQ(fit.inertia, 12);
}

TEST(KMeans, ALargeFitFindsAHandfulOfDistantPoints) {
  Matrix points = MakeBlobs(100'000, 2, 2, 10, 1).points;
  for (const size_t row : {5, 50'000, 99'999}) points(row, 1) = 5000;
  EXPECT_THAT(FitKMeans(points, {.k = 3}).sizes, testing::Contains(3));
}

TEST(MiniBatch, PartialFitIsARunningMeanAndKeepsIdleCentres) {
  const Clustering fit = PartialFitMiniBatch(OnALine({4, 4}), OnALine({0, 100}), {6, 5}, {});
  EXPECT_EQ(fit.centres, OnALine({1, 100}));
  EXPECT_THAT(fit.sizes, ElementsAre(8, 5));
}

TEST(Birch, TheTreeIsTheSameFarFromZero) {
  // Multiples of eight are what single precision can hold near 1e8.
  Matrix near = MakeBlobs(3000, 3, 4, 6, 1).points;
  std::for_each_n(near.data(), near.size(), [](float& value) { value = std::round(value * 20) * 8; });
  Matrix far = near;
  std::for_each_n(far.data(), far.size(), [](float& value) { value += 1e8F; });
  const BirchOptions options{.k = 4, .threshold = 80};
  const Subclusters expected = FitBirch(near, options).subclusters;
  ASSERT_GT(expected.counts.size(), options.branching);
  EXPECT_EQ(FitBirch(far, options).subclusters.counts, expected.counts);
  EXPECT_EQ(FitBirch(far, options).subclusters.scatters, expected.scatters);
}

TEST(Birch, ATinyThresholdIsRaisedToBoundTheTree) {
  const Blobs blobs = MakeBlobs(100'000, 3, 4, 15, 1);
  for (const double threshold : {1e-9, 0.0}) {
    const BirchClustering fit = FitBirch(blobs.points, {.k = 4, .threshold = threshold, .max_subclusters = 500});
    EXPECT_THAT(fit.subclusters.counts.size(), testing::AllOf(testing::Gt(100), testing::Le(500)));
    EXPECT_EQ(Sum(fit.subclusters.counts), blobs.points.rows());
    EXPECT_EQ(Agreement(fit.labels, blobs.truth), 1);
  }
}

TEST(Birch, SubclustersKeepTheThresholdAndTheTotalScatter) {
  for (int seed = 0; seed < 20; ++seed) {
    const Matrix points = MakeBlobs(2000, 1 + seed % 5, 3, 3, seed).points;
    const BirchClustering fit = FitBirch(points, {.k = 1, .branching = 2 + seed, .max_subclusters = 2 + 30 * seed});
    const Subclusters& leaves = fit.subclusters;
    double scatter = Sum(leaves.scatters);
    for (size_t i = 0; i < leaves.counts.size(); ++i) {
      EXPECT_LE(std::sqrt(leaves.scatters[i] / leaves.counts[i]), leaves.threshold * (1 + 1e-12));
      scatter += leaves.counts[i] * SquaredDistance(leaves.centres.row(i), fit.centres.row(0));
    }
    EXPECT_NEAR(scatter, fit.inertia, 1e-5 * fit.inertia);
  }
}

TEST(Birch, PartialFitRemembersEarlierGroups) {
  const BirchClustering first = FitBirch(OnALine({0, 0.2, 10}), {.k = 3});
  const BirchClustering second = FitBirch(OnALine({10.2, 50}), {.k = 3}, first.subclusters);
  EXPECT_THAT(second.sizes, ElementsAre(2, 2, 1));
  EXPECT_THAT(PredictBirch(OnALine({1, 9, 40}), second.subclusters.centres, second.cluster_of), ElementsAre(0, 1, 2));
  EXPECT_EQ(FitBirch(Matrix(), {.k = 3}, second.subclusters).sizes, second.sizes);
}

TEST(Selection, FindsThePlantedNumberOfGroups) {
  const Matrix points = MakeBlobs(3000, 2, 4, 12, 1).points;
  EXPECT_EQ(ChooseK(points, {}, [&](int k) { return FitKMeans(points, {.k = k}); }).k, 4);
  EXPECT_EQ(ChooseBirch(points, {}, {}).k, 4);
}

TEST(Selection, ASmallestShareRulesOutAClusterOfOutliers) {
  Matrix points = MakeBlobs(1000, 2, 2, 10, 1).points;
  for (size_t row = 0; row < 5; ++row) points(row, 1) += 60;
  const auto fit = [&](int k) { return FitKMeans(points, {.k = k, .restarts = 5}); };
  EXPECT_EQ(ChooseK(points, {}, fit).k, 3);
  EXPECT_EQ(ChooseK(points, {.min_share = 0.02}, fit).k, 2);
}

TEST(Selection, WithNoDefinedScoreTheSmallestKWins) {
  const Matrix points(10, 2, 1);
  const auto selected = ChooseK(points, {}, [&](int k) { return FitKMeans(points, {.k = k}); });
  EXPECT_EQ(selected.k, 2);
  EXPECT_EQ(selected.silhouette, std::nullopt);
}

}  // namespace
}  // namespace segue
