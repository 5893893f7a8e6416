#include "model/model.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "base/random.h"
#include "model/rfm.h"
#include "segue/v1/model.pb.h"

namespace segue {
namespace {

// One axis of recency in tens of days. Cluster 0 has two prototypes, at 0 and 1; cluster 1 has one, at 5.
v1::Model TwoSegments() {
  v1::Model model;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(R"(
      version: 3 segments { id: 7 name: "Near" } segments { id: 9 name: "Far" }
      segmenter { axes { feature: "recency_days" upper: 100 scale: 10 }
                  prototypes: [0, 1, 5] labels: [0, 0, 1] clusters: 2 })",
                                                            &model));
  return model;
}

Features Customer(double recency, double orders = 1, double gap = 0) {
  Features features{};
  features[kRecencyDays] = recency;
  features[kFrequency] = orders;
  features[kAvgGapDays] = gap;
  return features;
}

TEST(Model, TheRunnerUpIsAnotherSegmentNotAnotherPrototype) {
  const auto model = Model::FromProto(TwoSegments()).value();
  const Model::Assignment near = model->Assign(Customer(20));
  EXPECT_EQ(near.segment, 7);
  EXPECT_EQ(near.runner_up, 9);
  EXPECT_NEAR(near.margin, 1 - 1.0 / 3, 1e-6);
  EXPECT_NEAR(model->Assign(Customer(30)).margin, 0, 1e-6);
  const Model::Assignment clipped = model->Assign(Customer(1e15));
  EXPECT_EQ(clipped.segment, 9);
  EXPECT_NEAR(clipped.margin, 1 - 5.0 / 9, 1e-6);
  EXPECT_EQ(model->NameOf(9), "Far");
  EXPECT_EQ(model->NameOf(8), "");
}

TEST(Model, RefusesWhatAssignCouldNotSurvive) {
  const std::vector<std::function<void(v1::Model&, v1::Segmenter&)>> faults = {
      [](auto& model, auto&) { model.mutable_segments()->RemoveLast(); },
      [](auto& model, auto&) { model.mutable_segments(1)->set_id(7); },
      [](auto&, auto& rule) { rule.Clear(); },
      [](auto&, auto& rule) { rule.set_labels(2, 2); },
      [](auto&, auto& rule) { rule.add_prototypes(1); },
      [](auto&, auto& rule) { rule.set_prototypes(0, NAN); },
      [](auto&, auto& rule) { rule.mutable_axes(0)->set_scale(0); },
      [](auto&, auto& rule) { rule.mutable_axes(0)->set_feature("shoe_size"); },
      [](auto&, auto& rule) { rule.mutable_forecast()->add_chance(1); },
      [](auto&, auto& rule) { rule.mutable_encoder()->add_widths(1); }};
  for (size_t fault = 0; fault < faults.size(); ++fault) {
    v1::Model model = TwoSegments();
    faults[fault](model, *model.mutable_segmenter());
    EXPECT_THAT(std::string(Model::FromProto(model).status().message()), testing::StartsWith("model 3 cannot be used"))
        << fault;
  }
}

TEST(Quad, LogMatchesTheLibrarys) {
  Random random(1);
  for (int trial = 0; trial < 10'000; ++trial) {
    const auto x = static_cast<float>(std::exp(trial % 2 == 0 ? random.Uniform() : 80 * random.Uniform()));
    ASSERT_NEAR(LogOf(Quad{x, x, x, x})[trial % 4], std::log(x), 3e-7 * (1 + std::log(x))) << x;
  }
}

TEST(Forecast, IsTheChanceTimesTheSize) {
  v1::Forecast proto;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(R"(
      axes { feature: "recency_days" upper: 100 mean: 10 scale: 5 }
      axes { feature: "frequency" upper: 100 log: true scale: 1 }
      chance: [0.5, -1, 0.2, 0.3, 0.1] size: [4, 0.1, 0.2, 0.3, 0.4] mean: 1 scale: 2)",
                                                            &proto));
  const double x = -1, y = std::log(4);
  const double expected = (4 + 0.1 * x + 0.6 * y) / (1 + std::exp(-(0.5 - x + 0.3 * y)));
  EXPECT_NEAR(Forecast::FromProto(proto)->Coordinate(MeasuresOf(Customer(5, 3))), (expected - 1) / 2, 1e-5);
}

TEST(Segmenter, PlacesManyCustomersAsItPlacesOne) {
  v1::Segmenter proto;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(R"(
      axes { feature: "recency_days" upper: 300 log: true mean: 3 scale: 2 }
      forecast { axes { feature: "overdue" upper: 5 mean: 1 scale: 2 }
                 axes { feature: "frequency" upper: 100 log: true mean: 1 scale: 1 }
                 chance: [0.5, -1, 0.2, 0.3, 0.1] size: [4, 0.1, 0.2, 0.3, 0.4] mean: 1 scale: 2 }
      prototypes: [0, 0, 1, 1] labels: [0, 1] clusters: 2)",
                                                            &proto));
  Random random(1);
  std::vector<Features> customers(301);
  for (Features& customer : customers) customer = Customer(400 * random.Uniform(), 200 * random.Uniform());
  const Segmenter segmenter = *Segmenter::FromProto(proto);
  const Forecast forecast = *Forecast::FromProto(proto.forecast());
  const Matrix points = segmenter.Place(customers);
  for (size_t row = 0; row < customers.size(); ++row) {
    Point point;
    segmenter.scaler().Apply(MeasuresOf(customers[row]), point);
    ASSERT_NEAR(points(row, 0), point[0], 1e-5) << row;
    ASSERT_NEAR(points(row, 1), forecast.Coordinate(MeasuresOf(customers[row])), 1e-5) << row;
  }
}

TEST(Rfm, JudgesSilenceByTheCustomersOwnRhythm) {
  EXPECT_EQ(RfmLabel(Customer(0, 0)), "Prospect");
  EXPECT_EQ(RfmLabel(Customer(0)), "New");
  EXPECT_EQ(RfmLabel(Customer(60)), "One-time");
  EXPECT_EQ(RfmLabel(Customer(200)), "Lost");
  EXPECT_EQ(RfmLabel(Customer(60, 2, 90)), "Repeat");
  EXPECT_EQ(RfmLabel(Customer(60, 5, 90)), "Loyal");
  EXPECT_EQ(RfmLabel(Customer(60, 5, 7)), "At risk");
  EXPECT_EQ(RfmLabel(Customer(200, 5, 7)), "Lost");
  Features best = Customer(3, 12, 7);
  best[kAvgSpending] = 50;
  best[kTenureDays] = 330;
  best[kSpend90d] = 150;
  EXPECT_EQ(RfmLabel(best), "Champion");
  best[kSpend90d] = 20;
  EXPECT_EQ(RfmLabel(best), "Loyal");
}

}  // namespace
}  // namespace segue
