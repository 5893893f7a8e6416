#include <gtest/gtest.h>

#include <numeric>

#include "base/random.h"
#include "numeric/distance.h"
#include "train/borders.h"
#include "train/change.h"
#include "train/forecasting.h"
#include "train/regression_kernel.h"
#include "train/shop.h"

namespace segue {
namespace {

TEST(Forecast, OneLearnedFromASingleWindowKnowsWhatALongSilenceMeans) {
  Shop shop = ThreeGroups();
  shop.Next();
  const std::optional<FittedForecast> fitted = FitForecast(shop.Next(), TrainOptions(), 0);
  ASSERT_TRUE(fitted);
  const Forecast forecast = Forecast::FromProto(fitted->forecast).value();
  // Two orders of 50 a month for a year, then `silence` days of nothing.
  const auto expected = [&](double silence) {
    const double in_30_days = std::max(0.0, 30 - silence) / 15, in_90_days = std::max(0.0, 90 - silence) / 15;
    return forecast.Coordinate(MeasuresOf(
        {silence, 24, 1200, 360 + silence, 50, in_30_days, in_90_days, 50 * in_30_days, 50 * in_90_days, 15}));
  };
  EXPECT_GT(expected(0), 3);
  EXPECT_LT(expected(100), expected(0) / 2);
  EXPECT_LT(expected(400), expected(100) / 2);
}

TEST(Regression, SumsForNewtonAreThoseOfPlainLoops) {
  Random random(1);
  for (int round = 0; round < 30; ++round) {
    const bool logistic = round % 2 == 0;
    Matrix inputs(1 + random.Below(500), 1 + random.Below(9));
    const size_t count = 1 + random.Below(inputs.rows()), size = 1 + 2 * inputs.cols();
    std::vector<float> targets(inputs.rows() + PointBlocks::kWidth), coefficients(size);
    for (const std::span<float> values : {std::span(inputs.data(), inputs.size()), {targets}, {coefficients}})
      std::ranges::generate(values, [&] { return random.Normal() / 2; });
    BasicMatrix<double> gram(size, size);
    std::vector<double> pull(size);
    for (size_t row = 0; row < count; ++row) {
      std::vector<double> terms = {1};
      for (const float x : inputs.row(row)) terms.push_back(x);
      for (const float x : inputs.row(row)) terms.push_back(std::max(x, 0.F));
      const double linear = std::inner_product(terms.begin(), terms.end(), coefficients.begin(), 0.0);
      const double fitted = logistic ? 1 / (1 + std::exp(-linear)) : linear;
      for (size_t i = 0; i < size; ++i) {
        pull[i] += terms[i] * (targets[row] - fitted);
        for (size_t j = 0; j <= i; ++j) gram(i, j) += terms[i] * terms[j] * (logistic ? fitted * (1 - fitted) : 1);
      }
    }
    const NewtonSums sums = SumForNewton(PointBlocks(inputs), targets.data(), count, coefficients, logistic);
    for (size_t i = 0; i < size; ++i) {
      EXPECT_NEAR(sums.pull[i], pull[i], 1e-3);
      for (size_t j = 0; j <= i; ++j) EXPECT_NEAR(sums.gram(i, j), gram(i, j), 1e-3);
    }
  }
}

TEST(Borders, AvoidThePlacesThatCustomersCrossByThemselves) {
  // Customers lie evenly from -4 to 4, and those within 1 of -0.5 trade sides of it every window.
  constexpr size_t kCustomers = 1024;
  Terrain terrain{Matrix(kCustomers, 1), Matrix(kCustomers, 1), std::vector<float>(kCustomers), Matrix(kCustomers, 1)};
  for (size_t row = 0; row < kCustomers; ++row) {
    const float place = 8.F * static_cast<float>(row) / kCustomers - 4;
    terrain.points(row, 0) = terrain.space(row, 0) = place;
    terrain.earlier(row, 0) = std::abs(place + 0.5F) < 1 ? -1 - place : place;
  }
  const auto crossings = [&](double weight) {
    Matrix start(2, 1, -2);
    start(1, 0) = 2;
    const Matrix shaped = ShapeBorders(terrain, start, {}, {.wandering_weight = weight}, 20, 0.35F);
    const Labels now = AssignNearest(terrain.points, shaped).labels,
                 then = AssignNearest(terrain.earlier, shaped).labels;
    int count = 0;
    for (size_t row = 0; row < kCustomers; ++row) count += now[row] != then[row];
    return count;
  };
  EXPECT_GT(crossings(0), 100);
  EXPECT_LT(crossings(1), 30);
}

TEST(Change, FeaturesThatAreStillFillingAreNoChangeButADearerBasketIs) {
  Shop shop = ThreeGroups();
  shop.Next();
  v1::Verdict filling, dearer;
  EXPECT_FALSE(MeasureDrift(shop.Next(), TrainOptions(), filling));
  EXPECT_TRUE(filling.drift_alarm());
  shop.Change(0, 100, {6, 900});
  EXPECT_TRUE(MeasureDrift(shop.Next(), TrainOptions(), dearer));
}

TEST(Change, ALevelShiftsWhenItOutrunsTimeAndNoise) {
  const Level then{1000, 2};
  EXPECT_TRUE(LevelHasShifted(then, {1000, 1.5}, 30, 1000));
  EXPECT_TRUE(LevelHasShifted(then, {1300, 2}, 30, 1000));
  EXPECT_FALSE(LevelHasShifted(then, {1300, 1.5}, 360, 1000));
  EXPECT_FALSE(LevelHasShifted(then, {1300, 1.5}, 30, 50));
}

}  // namespace
}  // namespace segue
