#include "deep/network.h"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "deep/graph.h"
#include "deep/kernels.h"
#include "learn/blobs.h"
#include "numeric/distance.h"

namespace segue {
namespace {

PaddedMatrix Noise(size_t rows, size_t cols, Random& random) {
  PaddedMatrix matrix(rows, cols);
  matrix.CopyFrom(MakeBlobs(rows, cols, 1, 0, random()).points.data());
  return matrix;
}

class EveryInstructionSet : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};
INSTANTIATE_TEST_SUITE_P(Kernels, EveryInstructionSet, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

TEST_P(EveryInstructionSet, MultipliesAnyShapeAndLeavesThePaddingZero) {
  Random random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const size_t rows = 1 + random.Below(20);
    const size_t depth = 1 + random.Below(20);
    const size_t cols = 1 + random.Below(140);
    const bool transposed = trial % 2;
    const bool layer = trial % 3 == 0;
    const bool gated = trial % 3 == 1;
    const PaddedMatrix left = transposed ? Noise(depth, rows, random) : Noise(rows, depth, random);
    const PaddedMatrix right = Noise(depth, cols, random);
    const PaddedMatrix extra = Noise(rows, cols, random);
    PaddedMatrix out(rows, cols);
    Multiply({rows, depth, cols, left.data(), transposed ? 1 : left.stride(), transposed ? left.stride() : 1,
              right.data(), out.data(), layer ? extra.data() : nullptr, layer, gated ? extra.data() : nullptr});
    for (size_t i = 0; i < rows; ++i) {
      for (size_t j = 0; j < out.stride(); ++j) {
        double sum = layer ? extra(0, j) : 0;
        for (size_t k = 0; k < depth; ++k) sum += (transposed ? left(k, i) : left(i, k)) * right(k, j);
        if ((layer && sum < 0) || (gated && extra(i, j) <= 0)) sum = 0;
        ASSERT_NEAR(out(i, j), sum, j < cols ? 1e-4 : 0) << rows << 'x' << depth << 'x' << cols;
      }
    }
  }
}

TEST_P(EveryInstructionSet, AdamMovesByTheLearningRateAgainstASteadyGradient) {
  Random random(2);
  const PaddedMatrix gradient = Noise(3, 21, random);
  PaddedMatrix parameters(3, 21);
  Adam adam(parameters);
  for (int step = 0; step < 5; ++step) adam.Step(gradient, 0.1, parameters);
  for (size_t i = 0; i < 3; ++i) {
    for (size_t j = 0; j < 21; ++j) EXPECT_NEAR(parameters(i, j), -std::copysign(0.5, gradient(i, j)), 1e-4);
  }
}

TEST_P(EveryInstructionSet, FindsTheNearestNeighboursAmongTies) {
  for (const size_t rows : {1, 7, 64, 150}) {
    Matrix points = MakeBlobs(rows, 3, 1, 0, rows).points;
    for (size_t i = 0; i < points.size(); ++i) points.data()[i] = std::round(points.data()[i]);
    const Neighbours found = NearestNeighbours(points, 10);
    for (size_t row = 0; row < rows; ++row) {
      std::vector<uint32_t> order(rows);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {}, [&](size_t i) { return SquaredDistance(points.row(row), points.row(i)); });
      order.resize(std::min<size_t>(rows, 10));
      ASSERT_THAT(order, testing::ElementsAreArray(found.row(row)));
    }
  }
}

TEST(Kernels, TransposesAnyShape) {
  Random random(3);
  for (int trial = 0; trial < 40; ++trial) {
    const PaddedMatrix in = Noise(2 + random.Below(40), 1 + random.Below(40), random);
    PaddedMatrix out(in.cols(), in.rows() - 1);
    Transpose(in, out);
    for (size_t i = 0; i < out.rows(); ++i) {
      for (size_t j = 0; j < out.stride(); ++j) ASSERT_EQ(out(i, j), j < out.cols() ? in(j, i) : 0);
    }
  }
}

TEST(Network, OnePointGetsTheSameBitsAsInABatchAndAfterBeingStored) {
  Random random(4);
  const Network network({17, 128, 64, 7}, random);
  const Network restored = Network::FromParameters(network.Widths(), network.Parameters()).value();
  const Matrix points = MakeBlobs(45, 17, 1, 0, 5).points;
  const Matrix batch = network.Apply(points);
  std::vector<float> single(7);
  for (size_t row = 0; row < points.rows(); ++row) {
    restored.Apply(points.row(row), single);
    ASSERT_TRUE(std::ranges::equal(single, batch.row(row)));
  }
}

TEST(Network, RefusesParametersThatDoNotFit) {
  std::vector<float> parameters(9);
  EXPECT_TRUE(Network::FromParameters({2, 3}, parameters));
  EXPECT_FALSE(Network::FromParameters({2, 2}, parameters));
  EXPECT_FALSE(Network::FromParameters({2, 4}, parameters));
  EXPECT_FALSE(Network::FromParameters({0, 9}, parameters));
  EXPECT_FALSE(Network::FromParameters({9}, {}));
  EXPECT_FALSE(Network::FromParameters({1, 257}, std::vector<float>(514)));
  parameters[4] = NAN;
  EXPECT_FALSE(Network::FromParameters({2, 3}, parameters));
}

}  // namespace
}  // namespace segue
