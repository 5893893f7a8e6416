#include "gate/gate.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/random.h"
#include "gate/blend.h"
#include "gate/foresight.h"
#include "gate/sentence.h"

namespace segue {
namespace {

v1::Score Scored(std::optional<double> quality, double smallest_share = 0.1) {
  v1::Score score;
  if (quality) score.set_quality(*quality);
  score.set_smallest_share(smallest_share);
  return score;
}

v1::Contender Rival(const v1::Score& score, double ari = 1, double nmed = 0, double error = 0) {
  v1::Contender contender;
  *contender.mutable_score() = score;
  contender.set_ari(ari);
  contender.set_nmed(nmed);
  contender.set_gain_error(error);
  contender.set_normalized_cost(1);
  return contender;
}

GateRule Published(Policy policy, GateForm form) {
  return RuleOf({.policy = policy, .form = form, .quality = QualityMeasure::kSilhouette});
}

TEST(Gate, FollowsEquationsEightAndNine) {
  Random random(1);
  int accepted = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const double gain = 0.15 * random.Uniform() - 0.03, ari = random.Uniform();
    const v1::Contender rival = Rival(Scored(0.5 + gain, 0.001), ari, 0.3, 1);
    const v1::Contender judged = Judge(Published(Policy::kReward, GateForm::kSameSnapshot), Scored(0.5), rival);
    ASSERT_NEAR(judged.keep_reward(), 0.525, 1e-12);
    ASSERT_EQ(judged.ruling() == v1::RULING_ACCEPTED, gain > (0.10 * (1 - ari) + 0.00025) / 0.85);
    ASSERT_EQ(Judge(Published(Policy::kQualityOnly, GateForm::kSameSnapshot), Scored(0.5), rival).ruling(),
              gain > 0 ? v1::RULING_ACCEPTED : v1::RULING_NOT_WORTH_IT);
    accepted += judged.ruling() == v1::RULING_ACCEPTED;
  }
  EXPECT_GT(accepted, 200);
}

TEST(Gate, FollowsEquationTwelve) {
  const GateRule rule = RuleOf({.quality = QualityMeasure::kSilhouette, .migration_weight = 0.2, .cost_weight = 0.01});
  const v1::Contender judged = Judge(rule, Scored(0.5), Rival(Scored(0.6), 0.1, 0.4));
  EXPECT_DOUBLE_EQ(judged.keep_reward(), 0.5);
  EXPECT_DOUBLE_EQ(judged.update_reward(), 0.6 - 0.2 * 0.4 - 0.01);
  EXPECT_EQ(judged.ruling(), v1::RULING_ACCEPTED);
  EXPECT_EQ(Judge(rule, Scored(0.5), Rival(Scored(0.6), 0.1, 0.5)).ruling(), v1::RULING_NOT_WORTH_IT);
}

TEST(Gate, NeverInventsAnUndefinedScore) {
  const GateRule rule = Published(Policy::kReward, GateForm::kTemporal);
  EXPECT_EQ(Judge(rule, Scored(-0.9), Rival(Scored({}))).ruling(), v1::RULING_UNDEFINED_CANDIDATE);
  EXPECT_EQ(Judge(rule, Scored({}), Rival(Scored(-0.9))).ruling(), v1::RULING_ACCEPTED);
  const v1::Contender neither = Judge(rule, Scored({}), Rival(Scored({})));
  EXPECT_EQ(neither.ruling(), v1::RULING_NO_VALID_COMPARISON);
  EXPECT_FALSE(neither.has_update_reward());
}

TEST(Gate, TheDefaultAsksForMarginsAndUsableSegments) {
  const auto ruling = [](const v1::Contender& rival, Occasion occasion = {}) {
    return Judge(RuleOf({.quality = QualityMeasure::kBlend}, occasion), Scored(1), rival).ruling();
  };
  EXPECT_EQ(ruling(Rival(Scored(1.02))), v1::RULING_ACCEPTED);
  EXPECT_EQ(ruling(Rival(Scored(1.02), 1, 0, 0.1)), v1::RULING_WITHIN_NOISE);
  EXPECT_EQ(ruling(Rival(Scored(1.02)), {.calm = true}), v1::RULING_WITHIN_NOISE);
  EXPECT_EQ(ruling(Rival(Scored(2, 0.005))), v1::RULING_SEGMENT_TOO_SMALL);
  EXPECT_EQ(ruling(Rival(Scored(1.1), 0, 0.5)), v1::RULING_NOT_WORTH_IT);
  EXPECT_EQ(ruling(Rival(Scored(1.1), 0, 0.5), {.first_forecast = true}), v1::RULING_ACCEPTED);
}

TEST(Gate, InCalmTimesALargeGainPassesSoonAModestOneIfItLastsAndASlightOneNever) {
  const auto windows_to_pass = [](double foresight) {
    v1::Score kept = Scored(1), better = Scored(1.05);
    kept.set_foresight(0.3);
    better.set_foresight(foresight);
    Occasion occasion{.calm = true};
    int windows = 1;
    for (; windows < 100; ++windows) {
      const GateRule rule = RuleOf({.quality = QualityMeasure::kBlend}, occasion);
      if (Judge(rule, kept, Rival(better)).ruling() == v1::RULING_ACCEPTED) break;
      occasion.forgone = Forgone(occasion.forgone, kept, better);
    }
    return windows;
  };
  EXPECT_LE(windows_to_pass(0.5), 3);
  EXPECT_GT(windows_to_pass(0.35), 5);
  EXPECT_LT(windows_to_pass(0.35), 12);
  EXPECT_EQ(windows_to_pass(0.31), 100);
}

TEST(Gate, OnlyTheDefaultMovesCustomersMoreReadilyWhenYoung) {
  const auto cost = [](QualityMeasure quality, bool young) {
    return RuleOf({.quality = quality}, {.young = young}).MigrationCost(0.4);
  };
  EXPECT_LT(cost(QualityMeasure::kBlend, true), cost(QualityMeasure::kBlend, false) / 2);
  EXPECT_EQ(cost(QualityMeasure::kSilhouette, true), cost(QualityMeasure::kSilhouette, false));
}

TEST(Trigger, FollowsEquationSeven) {
  EXPECT_FALSE(CheckTrigger({}, 0.5, 0.5, 0.498).fired());
  EXPECT_TRUE(CheckTrigger({}, 0.5, 0.498, 0.497).fired());
  EXPECT_TRUE(CheckTrigger({}, 0.5, 0.6, 0.596).fired());
  EXPECT_FALSE(CheckTrigger({}, 0.5, 0.6, 0.598).fired());
  EXPECT_TRUE(CheckTrigger({}, 0.5, 0.5, std::nullopt).fired());
}

TEST(Blend, WillNotTradeSeparationBelowTheFloorForALittleForesight) {
  const auto quality = [](double foresight, double silhouette) {
    v1::Score score = Scored({});
    score.set_foresight(foresight);
    score.set_silhouette(silhouette);
    return Blend{.with_foresight = true, .floor = 0.2}.Quality(score);
  };
  EXPECT_GT(quality(0.21, 0.25), quality(0.2, 0.3));
  EXPECT_LT(quality(0.21, 0.15), quality(0.2, 0.2));
}

TEST(Foresight, IsTheAdjustedShareOfVariance) {
  // Means of 0 and 2, each with deviations of 1: half the variance lies between the labels.
  Labels labels;
  std::vector<float> outcomes;
  for (int row = 0; row < 100; ++row) {
    labels.push_back(row % 2 * 3);
    outcomes.push_back(static_cast<float>(2 * (row % 2) + (row / 2 % 2 == 0 ? 1 : -1)));
  }
  const Foresight foresight = MeasureForesight(labels, outcomes);
  EXPECT_NEAR(*foresight.share, 1 - 0.5 * 99 / 98, 1e-6);
  EXPECT_TRUE(foresight.signal);
  EXPECT_FALSE(MeasureForesight(labels, std::vector<float>(100, 1)).share);
}

TEST(Foresight, SeldomSeesASignalInNoise) {
  Random random(1);
  int signals = 0;
  for (int trial = 0; trial < 300; ++trial) {
    Labels labels(150);
    std::vector<float> outcomes(150);
    for (int& label : labels) label = static_cast<int>(random.Below(8));
    for (float& outcome : outcomes) outcome = static_cast<float>(random.Normal());
    signals += MeasureForesight(labels, outcomes).signal;
  }
  EXPECT_LE(signals, 3);
}

TEST(Sentence, GivesTheNumbersThatDecided) {
  v1::Verdict verdict;
  verdict.set_policy("reward");
  verdict.set_outcome("spend");
  verdict.set_incumbent_version(2);
  verdict.set_ruling(v1::RULING_WITHIN_NOISE);
  verdict.mutable_incumbent()->set_silhouette(0.25);
  verdict.mutable_incumbent()->set_foresight(0.2);
  v1::Contender& best = *verdict.add_candidates();
  best.set_algorithm("auto");
  best.set_variant("split");
  best.mutable_score()->set_segments(6);
  best.mutable_score()->set_foresight(0.21);
  best.set_med(0.05);
  best.set_keep_reward(1);
  best.set_update_reward(1.01);
  best.set_margin(0.02);
  EXPECT_EQ(VerdictSentence(verdict),
            "Kept model 2: the auto candidate (split, 6 segments) explains 21.0% of this window's spend against 20.0%, "
            "has silhouette undefined against 0.250 and moves 5.0% of customers. Its reward of +0.0100 is within the "
            "margin of 0.0200.");
}

}  // namespace
}  // namespace segue
