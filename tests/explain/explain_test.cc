#include <gmock/gmock.h>

#include <algorithm>

#include "explain/bins.h"
#include "explain/forest.h"
#include "explain/pca.h"
#include "explain/rules.h"
#include "learn/blobs.h"

namespace segue {
namespace {

using testing::Each;
using testing::FieldsAre;
using testing::UnorderedElementsAre;

TEST(Bins, AgreeWithTheirCutsWhateverTheTiesAndScale) {
  for (const size_t rows : {1, 2, 255, 256, 257, 511, 512, 3000}) {
    Matrix points = MakeBlobs(rows, 3, 1, 0, rows).points;
    for (size_t row = 0; row < rows; ++row) {
      points(row, 1) = std::round(points(row, 1));
      points(row, 2) = std::exp(10 * points(row, 2));
    }
    for (const CutPlacement placement : {CutPlacement::kMidway, CutPlacement::kRoundNumber}) {
      const std::vector<BinnedColumn> columns = BinColumns(points, placement);
      for (size_t col = 0; col < 3; ++col) {
        const std::vector<float>& cuts = columns[col].cuts;
        ASSERT_LT(cuts.size(), BinnedColumn::kMaxBins);
        for (size_t row = 0; row < rows; ++row) {
          ASSERT_EQ(columns[col].bins[row], std::ranges::lower_bound(cuts, points(row, col)) - cuts.begin());
        }
      }
    }
  }
}

TEST(Bins, RoundNumbersHaveTwoDigits) {
  EXPECT_EQ(RoundNumber(1249), 1200);
  EXPECT_EQ(RoundNumber(-0.0714), -0.071);
  EXPECT_EQ(RoundNumber(0.3F), 0.3);
  EXPECT_EQ(RoundNumber(7), 7);
}

TEST(Rules, RecoverAPlantedBox) {
  Random random(1);
  Matrix points(2000, 4);
  Labels labels(2000);
  for (size_t row = 0; row < 2000; ++row) {
    for (float& value : points.row(row)) value = random.Below(20);
    labels[row] = points(row, 1) > 4 && points(row, 1) <= 12 && points(row, 3) > 9;
  }
  const Rule rule = FindRules(points, labels, 5)[1];
  EXPECT_THAT(rule.conditions,
              UnorderedElementsAre(FieldsAre(1, true, 4), FieldsAre(1, false, 12), FieldsAre(3, true, 9)));
  EXPECT_EQ(rule.precision, 1);
  EXPECT_EQ(rule.recall, 1);
}

TEST(Rules, PrecisionAndRecallAreThoseOfTheRoundedConditions) {
  const Blobs blobs = MakeBlobs(900, 4, 5, 1.5, 2);
  const std::vector<Rule> rules = FindRules(blobs.points, blobs.truth, 3);
  for (int label = 0; label < 5; ++label) {
    double covered = 0;
    double right = 0;
    for (size_t row = 0; row < 900; ++row) {
      const bool meets = std::ranges::all_of(rules[label].conditions, [&](const Condition& condition) {
        return (blobs.points(row, condition.column) > static_cast<float>(condition.threshold)) == condition.above;
      });
      covered += meets;
      right += meets && blobs.truth[row] == label;
    }
    EXPECT_DOUBLE_EQ(rules[label].precision, right / covered);
    EXPECT_DOUBLE_EQ(rules[label].recall, right / std::ranges::count(blobs.truth, label));
  }
}

TEST(Explain, IdenticalPointsGiveTheMajorityAndClaimNothing) {
  const Matrix points(9, 1, 3);
  const Labels labels = {1, 1, 1, 1, 1, 1, 1, 1, 0};
  const Forest forest(points, labels, 15, 1);
  EXPECT_THAT(forest.Predict(points), Each(1));
  EXPECT_THAT(forest.importances(), Each(0));
  EXPECT_TRUE(FindRules(points, labels, 3)[1].conditions.empty());
  const Projection projection = ProjectOnPrincipalAxes(points, 2);
  EXPECT_THAT(projection.variance_shares, Each(0));
  EXPECT_EQ(projection.coordinates, Matrix(9, 2));
}

}  // namespace
}  // namespace segue
