#include <gmock/gmock.h>

#include "model/encoder.h"
#include "train/deep_algorithms.h"
#include "train/explanations.h"
#include "train/shop.h"

namespace segue {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> Quick(std::vector<std::string> assignments) {
  assignments.insert(assignments.end(),
                     {"model.deep.episodes=6", "model.deep.pretrain_epochs=20", "model.deep.refine_epochs=5"});
  return assignments;
}

std::vector<std::string> Variants(const std::vector<v1::Candidate>& candidates) {
  std::vector<std::string> variants(candidates.size());
  std::ranges::transform(candidates, variants.begin(), &v1::Candidate::variant);
  return variants;
}

TEST(DeepAlgorithms, FineTuneAtEachWindowAndRefitAtEveryFourth) {
  for (const std::string algorithm : {"hybrid-rl", "dec", "idec"}) {
    const TrainOptions options = With(Quick({"model.algorithm=" + algorithm, "model.k=3"}));
    Shop shop = ThreeGroups(100);
    v1::Segmenter in_force = Fit(shop.Next(), nullptr, options, 1).at(0).segmenter();
    EXPECT_EQ(in_force.clusters(), 3);
    for (int window = 1; window < 4; ++window) {
      const std::vector<v1::Candidate> candidates = Fit(shop.Next(), &in_force, options, window);
      ASSERT_THAT(Variants(candidates), ElementsAre("fine-tuning")) << algorithm;
      EXPECT_NE(candidates[0].segmenter().encoder().SerializeAsString(), in_force.encoder().SerializeAsString());
      EXPECT_NE(candidates[0].segmenter().prototypes(0), in_force.prototypes(0));
      in_force = candidates[0].segmenter();
    }
    EXPECT_THAT(Variants(Fit(shop.Next(), &in_force, options, 4)), ElementsAre("refit", "fine-tuning"));
  }
}

TEST(DeepAlgorithms, FineTuningWaitsForEnoughOrders) {
  // The shop takes about 820 orders a window.
  const TrainOptions options = With(Quick({"model.algorithm=hybrid-rl", "model.deep.update_orders=2000"}));
  Shop shop = ThreeGroups(100);
  const v1::Segmenter in_force = Fit(shop.Next(), nullptr, options, 1).at(0).segmenter();
  EXPECT_THAT(Fit(shop.Next(), &in_force, options, 2), IsEmpty());
  EXPECT_THAT(Fit(shop.Next(), &in_force, options, 3), IsEmpty());
  EXPECT_THAT(Variants(Fit(shop.Next(), &in_force, options, 4)), ElementsAre("fine-tuning"));
}

TEST(DeepAlgorithms, AreRepeatableAndStayWithinTheSizeLimits) {
  const auto run = [] {
    Manager manager(Quick({"model.algorithm=hybrid-rl", "model.deep.refit_windows=2"}));
    Shop shop = ThreeGroups(100);
    manager.Run(shop, 5);
    for (const v1::Model& model : manager.models) EXPECT_LT(model.ByteSizeLong(), 150'000);
    EXPECT_LT(manager.trainer.Save().size(), Trainer::kMaxStateBytes);
    return manager.models.back().SerializeAsString() + manager.trainer.Save();
  };
  EXPECT_TRUE(run() == run());
}

TEST(DeepAlgorithms, GiveAModelForAHandfulOfCustomers) {
  for (const std::string algorithm : {"hybrid-rl", "dec", "idec"}) {
    for (const size_t customers : {1, 2, 7}) {
      Shop shop;
      shop.Add(customers, {1, 10});
      const TrainOptions options = With(Quick({"model.algorithm=" + algorithm}));
      const v1::Segmenter first = Fit(shop.Next(), nullptr, options, 1).at(0).segmenter();
      EXPECT_LE(first.clusters(), customers);
      EXPECT_THAT(Fit(shop.Next(), &first, options, 2), testing::Not(IsEmpty()));
    }
  }
}

TEST(DeepAlgorithms, OnPureNoiseTheModelSaysThatThereAreNoGroups) {
  Random random(1);
  const auto noise = [&random] {
    Features features;
    for (double& value : features) value = 100 + 10 * random.Normal();
    return features;
  };
  Manager manager({"model.algorithm=hybrid-rl", "model.deep.episodes=20"});
  std::vector<std::shared_ptr<const Snapshot>> history;
  for (int window = 0; window < 3; ++window) {
    Snapshot snapshot{window * Shop::kWindow, (window + 1) * Shop::kWindow, 1500};
    for (uint64_t customer = 0; customer < 1500; ++customer) {
      const auto before = window > 0 ? history.back()->rows[customer].now : SampledFeatures();
      snapshot.rows.push_back(
          {customer, window > 0, before, Activity{.orders = 1, .spend = noise()[0], .visits = 1}.As<float>(), noise()});
    }
    history.push_back(std::make_shared<Snapshot>(std::move(snapshot)));
    const v1::Verdict verdict = manager.Close(history);
    EXPECT_LT(verdict.deployed().silhouette(), 0.1);
    EXPECT_LT(verdict.deployed().foresight(), 0.01);
    EXPECT_EQ(std::ranges::count(verdict.notices(), v1::Notice::KIND_NO_STRUCTURE, &v1::Notice::kind), 1);
  }
  // The temptation was there.
  const v1::Segmenter& first = manager.models.at(0).segmenter();
  EXPECT_GT(FigureOf(first, "latent_silhouette").value(), FigureOf(first, "input_silhouette").value() + 0.15);
}

TEST(Encoder, ACorruptOneIsRefused) {
  Random random(1);
  v1::Encoder proto = AutoencoderToProto(NewAutoencoder(17, 10, random));
  EXPECT_TRUE(Encoder::FromProto(proto).ok());
  proto.mutable_parameters()->RemoveLast();
  EXPECT_FALSE(Encoder::FromProto(proto).ok());
  EXPECT_FALSE(Encoder::FromProto({}).ok());
  EXPECT_FALSE(Encoder::FromProto(AutoencoderToProto(NewAutoencoder(17, 33, random))).ok());
}

TEST(Explanations, EveryAlgorithmsModelHasRulesThatHoldAsOftenAsTheySay) {
  Shop shop = ThreeGroups();
  shop.Next();
  shop.Next();
  for (const Algorithm& algorithm : Algorithms()) {
    SCOPED_TRACE(algorithm.name);
    Manager manager(Quick({"model.algorithm=" + std::string(algorithm.name), "explain.map_points=100"}));
    manager.Close(shop.history());
    const v1::Model& model = manager.models.at(0);
    const v1::Explanation& explanation = model.explanation();
    EXPECT_EQ(explanation.held_out_customers(), 120);
    EXPECT_GT(explanation.fidelity(), 0.8);
    EXPECT_GE(explanation.importances(0).importance(), explanation.importances(1).importance());
    int points = 0;
    for (const v1::MapSegment& segment : explanation.map().segments()) points += segment.x_size();
    EXPECT_EQ(points, 100);

    const std::vector<SegmentId> segments = SegmentsOf(model, shop.latest());
    ASSERT_EQ(explanation.rules_size(), model.segments_size());
    for (const v1::SegmentRule& rule : explanation.rules()) {
      double met = 0;
      double right = 0;
      for (size_t row = 0; row < segments.size(); ++row) {
        const auto meets = [&](const auto& condition) { return Meets(shop.latest().rows[row].now, condition); };
        if (!std::ranges::all_of(rule.conditions(), meets)) continue;
        ++met;
        right += segments[row] == rule.segment_id();
      }
      EXPECT_NEAR(rule.precision(), right / met, 1e-9) << rule.text();
    }
  }
}

TEST(Explanations, RulesReadAsPhrases) {
  Snapshot snapshot;
  Labels clusters;
  for (int i = 0; i < 600; ++i) {
    SampledFeatures& features = snapshot.rows.emplace_back().now;
    features[kFrequency] = i % 6;
    features[kRefundRate] = i / 6 % 4 * 0.25;
    clusters.push_back(i % 6 == 0 ? 0 : (i % 6 == 1 ? 1 : 2 + (features[kRefundRate] > 0.3)));
  }
  v1::Model model;
  v1::Axis& axis = *model.mutable_segmenter()->add_axes();
  axis.set_feature("frequency");
  axis.set_upper(9);
  axis.set_scale(1);
  for (const SegmentId id : {4, 7, 8, 9}) model.add_segments()->set_id(id);
  const v1::Explanation explanation = ExplainModel(model, snapshot, clusters, {}, 1);
  EXPECT_EQ(explanation.rules(0).text(), "no orders");
  EXPECT_EQ(explanation.rules(1).text(), "1 order");
  EXPECT_EQ(explanation.rules(3).text(), "over 25% of spending refunded; 2 or more orders");
  EXPECT_EQ(explanation.rules(3).typical(kRefundRate), 0.75);
  EXPECT_EQ(explanation.map().x_axis().feature(), "frequency");
}

}  // namespace
}  // namespace segue
