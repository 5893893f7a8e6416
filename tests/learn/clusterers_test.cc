#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "learn/birch.h"
#include "learn/blobs.h"
#include "learn/kmeans.h"
#include "learn/minibatch.h"
#include "numeric/distance.h"
#include "numeric/rows.h"

namespace segue {
namespace {

struct KMeans {
  static Clustering Fit(const Matrix& points, int k, uint64_t seed = 0) {
    return FitKMeans(points, {.k = k, .seed = seed});
  }
  static Labels Predict(const Matrix& points, const Clustering& fit) {
    return AssignNearest(points, fit.centres).labels;
  }
};

struct MiniBatch : KMeans {
  static Clustering Fit(const Matrix& points, int k, uint64_t seed = 0) {
    return FitMiniBatch(points, {.k = k, .seed = seed});
  }
};

template <bool kWeighted>
struct Birch {
  static BirchClustering Fit(const Matrix& points, int k, uint64_t /*seed*/ = 0) {
    return FitBirch(points, {.k = k, .threshold = 0.25, .branching = 7, .weighted = kWeighted});
  }
  static Labels Predict(const Matrix& points, const BirchClustering& fit) {
    return PredictBirch(points, fit.subclusters.centres, fit.cluster_of);
  }
};

template <typename Clusterer>
class Clusterers : public testing::Test {};
using All = testing::Types<KMeans, MiniBatch, Birch<false>, Birch<true>>;
TYPED_TEST_SUITE(Clusterers, All);

void ExpectWellFormed(const Matrix& points, const Clustering& fit) {
  ASSERT_EQ(fit.labels.size(), points.rows());
  ASSERT_EQ(fit.sizes.size(), fit.centres.rows());
  ASSERT_LE(LabelCount(fit.labels), fit.centres.rows());
  EXPECT_THAT(fit.sizes, testing::Each(testing::Gt(0)));
  EXPECT_EQ(std::reduce(fit.sizes.begin(), fit.sizes.end()), points.rows());
  std::set<std::vector<float>> distinct;
  for (size_t i = 0; i < fit.centres.rows(); ++i)
    distinct.emplace(fit.centres.row(i).begin(), fit.centres.row(i).end());
  EXPECT_EQ(distinct.size(), fit.centres.rows());
  double inertia = 0;
  for (size_t i = 0; i < points.rows(); ++i) inertia += SquaredDistance(points.row(i), fit.centres.row(fit.labels[i]));
  EXPECT_NEAR(fit.inertia, inertia, 1e-5 * inertia);
  EXPECT_GT(fit.work, 0);
}

TYPED_TEST(Clusterers, AnyShapeGivesAWellFormedRepeatableFitThatPredictsItsOwnLabels) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const size_t rows = 1 + random.Below(seed % 2 ? 40 : 600);
    const size_t cols = 1 + random.Below(20);
    const int k = 1 + random.Below(14);
    Matrix points = MakeBlobs(rows, cols, 3, 4, seed).points;
    // Whole numbers make ties and repeats.
    if (seed % 3 == 0) std::for_each_n(points.data(), points.size(), [](float& value) { value = std::round(value); });
    const auto fit = TypeParam::Fit(points, k, seed);
    ExpectWellFormed(points, fit);
    EXPECT_LE(fit.centres.rows(), k);
    EXPECT_EQ(fit, TypeParam::Fit(points, k, seed));
    EXPECT_EQ(fit.labels, TypeParam::Predict(points, fit));
  }
}

TYPED_TEST(Clusterers, EverySeedRecoversSeparateGroups) {
  for (const size_t rows : {300, 30'000}) {
    const Blobs blobs = MakeBlobs(rows, 3, 5, 30, rows);
    for (uint64_t seed = 0; seed < 3; ++seed) {
      EXPECT_EQ(Agreement(TypeParam::Fit(blobs.points, 5, seed).labels, blobs.truth), 1) << rows << " " << seed;
    }
  }
}

TYPED_TEST(Clusterers, NoPointsGiveNoClusters) { EXPECT_EQ(TypeParam::Fit(Matrix(0, 3), 4).centres.rows(), 0); }

TYPED_TEST(Clusterers, IdenticalPointsGiveOneCluster) {
  for (const size_t rows : {100, 50'000}) {
    const Clustering fit = TypeParam::Fit(Matrix(rows, 3, 0.1F), 5);
    EXPECT_EQ(fit.centres, Matrix(1, 3, 0.1F));
    EXPECT_EQ(fit.inertia, 0);
  }
}

TYPED_TEST(Clusterers, FewerDistinctPointsThanKGiveOneClusterEachHoweverRare) {
  for (const size_t rows : {10, 50'000}) {
    Matrix points(rows, 2, 0.3F);
    points(3, 0) = 5;
    points(7, 1) = -5;
    const Clustering fit = TypeParam::Fit(points, 6);
    ExpectWellFormed(points, fit);
    EXPECT_THAT(fit.sizes, testing::UnorderedElementsAre(1, 1, rows - 2));
  }
}

TYPED_TEST(Clusterers, ADistantOriginLosesNoGroups) {
  Blobs blobs = MakeBlobs(2000, 2, 4, 30, 1);
  std::for_each_n(blobs.points.data(), blobs.points.size(), [](float& value) { value = value * 16 + 1e8F; });
  EXPECT_EQ(Agreement(TypeParam::Fit(blobs.points, 4).labels, blobs.truth), 1);
}

TYPED_TEST(Clusterers, DistancesThatOverflowStillGiveLabelsInRange) {
  Matrix points = MakeBlobs(3000, 2, 3, 5, 1).points;
  std::for_each_n(points.data(), points.size(), [](float& value) { value *= 1e30F; });
  const Clustering fit = TypeParam::Fit(points, 3);
  EXPECT_EQ(fit.labels.size(), points.rows());
  EXPECT_LE(LabelCount(fit.labels), fit.centres.rows());
}

}  // namespace
}  // namespace segue
