#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <algorithm>
#include <set>

#include "learn/blobs.h"
#include "numeric/agreement.h"
#include "numeric/distance.h"
#include "numeric/kernels.h"
#include "numeric/rows.h"
#include "numeric/separation.h"

namespace segue {
namespace {

using testing::ElementsAre;

// Runs once for each instruction set that is compiled in and that this processor has.
class Kernels : public testing::TestWithParam<int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};
INSTANTIATE_TEST_SUITE_P(Targets, Kernels, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

TEST_P(Kernels, SearchesAgreeWithThePlainLoop) {
  for (size_t size = 1; size < 70; ++size) {
    const Matrix points = MakeBlobs(size * size % 600 + 1, 1 + size % 19, 2, 3, size).points;
    const Matrix centres = MakeBlobs(size, points.cols(), 2, 3, size + 100).points;
    const PointBlocks blocks(centres);
    const Assignment assignment = AssignNearest(points, centres);
    for (size_t row = 0; row < points.rows(); ++row) {
      const Nearest expected = NearestCentre(points.row(row), centres);
      ASSERT_EQ(assignment.labels[row], expected.index);
      ASSERT_NEAR(assignment.squared_distances[row], expected.squared_distance, 1e-5 * expected.squared_distance);
      ASSERT_EQ(kernels::NearestPoint(blocks, points.row(row).data()).index, expected.index);
    }
  }
}

TEST_P(Kernels, SeedingAndSumsAgreeWithThePlainLoop) {
  for (size_t size = 1; size < 40; ++size) {
    const Matrix points = MakeBlobs(size * 20, size, 2, 3, size).points;
    const PointBlocks blocks(points);
    std::vector<float> weights(points.rows(), 2);
    weights.resize(blocks.padded_size());
    std::vector<float> closest(blocks.padded_size(), size);
    double expected = 0;
    for (size_t row = 0; row < points.rows(); ++row) {
      expected += 2 * std::min<float>(size, SquaredDistance(points.row(row), points.row(0)));
    }
    EXPECT_NEAR(kernels::LowerDistances(blocks, points.data(), weights.data(), closest.data(), closest.data()),
                expected, 1e-5 * expected);

    std::vector<double> sums(size, 1);
    kernels::AddScaled(points.row(0), 2, sums.data());
    for (size_t i = 0; i < size; ++i) EXPECT_EQ(sums[i], 1 + 2.0 * points(0, i));
  }
}

TEST_P(Kernels, TiesGoToTheLowerIndex) {
  const Matrix same(40, 3, 1);
  EXPECT_THAT(AssignNearest(same, same).labels, testing::Each(0));
  EXPECT_EQ(kernels::NearestPoint(PointBlocks(same), same.data()).index, 0);
  EXPECT_EQ(kernels::NearestPoint(PointBlocks(same), same.data(), 0).index, 1);
}

TEST_P(Kernels, DistanceSumsCountEachPairOnce) {
  for (const size_t size : {1, 3, 16, 21, 150}) {
    const Matrix points = MakeBlobs(size, 3, 2, 3, size).points;
    const PointBlocks blocks(points);
    std::vector<double> within(size);
    std::vector<double> left(size);
    std::vector<double> right(size);
    kernels::AddDistanceSums(blocks, blocks, within.data(), within.data());
    kernels::AddDistanceSums(blocks, PointBlocks(points), left.data(), right.data());
    for (size_t i = 0; i < size; ++i) {
      double expected = 0;
      for (size_t j = 0; j < size; ++j) expected += std::sqrt(SquaredDistance(points.row(i), points.row(j)));
      EXPECT_THAT((std::vector{within[i], left[i], right[i]}),
                  testing::Each(testing::DoubleNear(expected, 1e-5 * expected)));
    }
  }
}

TEST(Silhouette, AOneMemberClusterScoresZero) {
  Matrix points(3, 1);
  points(1, 0) = 0.1F;
  points(2, 0) = 10;
  const SilhouetteScore score = Silhouette(points, {0, 0, 1});
  EXPECT_NEAR(*score.mean, 0.66, 1e-4);
  EXPECT_EQ(score.values[2], 0);
}

TEST(Separation, IsUndefinedForOneClusterOrOneForEachPoint) {
  const Matrix points = MakeBlobs(3, 2, 1, 0, 0).points;
  for (const Labels& labels : {Labels{4, 4, 4}, Labels{0, 1, 2}}) {
    EXPECT_EQ(Silhouette(points, labels).mean, std::nullopt);
    EXPECT_EQ(CalinskiHarabasz(points, labels), std::nullopt);
    EXPECT_EQ(DaviesBouldin(points, labels), std::nullopt);
  }
  EXPECT_EQ(Silhouette({}, {}).mean, std::nullopt);
  EXPECT_EQ(Silhouette(Matrix(4, 2), {0, 0, 1, 1}).mean, 0);
}

TEST(SampleRows, IsDistinctAscendingAndEven) {
  std::vector<int> draws(100);
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    const std::vector<size_t> rows = SampleRows(100, 30, seed);
    ASSERT_EQ(std::set(rows.begin(), rows.end()).size(), 30);
    ASSERT_TRUE(std::ranges::is_sorted(rows));
    for (const size_t row : rows) ++draws.at(row);
  }
  EXPECT_THAT(draws, testing::Each(testing::AllOf(testing::Gt(520), testing::Lt(680))));
}

TEST(AlignLabels, BeatsTheGreedyChoiceAndLeavesExtraLabelsUnmatched) {
  Contingency table;
  table.AppendRow(std::vector<int64_t>{10, 9, 0});
  table.AppendRow(std::vector<int64_t>{9, 0, 1});
  EXPECT_THAT(AlignLabels(table), ElementsAre(1, 0, kUnmatched));
  EXPECT_THAT(AlignLabels({}), ElementsAre());
}

}  // namespace
}  // namespace segue
