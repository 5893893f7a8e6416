#include "decisions/harness.h"

namespace segue::bandit {
namespace {

TEST_F(DecisionsTest, TheSameRewardTwiceHasOneEffectAndAnUnknownOneIsCounted) {
  Start();
  const Answer answer = Decide("ann");
  EXPECT_EQ(Reward(answer.decision_id(), 5), v1::RECEIPT_RECORDED);
  Start();
  EXPECT_EQ(Reward(answer.decision_id(), 5), v1::RECEIPT_DUPLICATE);
  EXPECT_EQ(Reward("0123456789abcdef", 5), v1::RECEIPT_UNKNOWN_DECISION);
  EXPECT_EQ(Reward("order 17", 5), v1::RECEIPT_UNKNOWN_DECISION);
  EXPECT_EQ(desk().counts().rewards[v1::RECEIPT_UNKNOWN_DECISION], 2);
  Pass(7 * kDay);
  Start();
  Pass(kDay);
  EXPECT_EQ(Learned().count, 1);
  EXPECT_EQ(Learned().sum, 5);
}

TEST_F(DecisionsTest, ARewardAfterSixDaysIsWorthTheSameAsOneAfterAMinute) {
  Start("actions: [quick, slow], reward: explicit, holdout: 0, policy: epsilon-greedy");
  const std::vector<Answer> answers = DecideMany(60);
  for (const auto& [action, delay] : {std::pair("quick", kMinute), {"slow", 6 * kDay}}) {
    Pass(delay);
    for (const Answer& answer : answers) {
      if (answer.action() != action) continue;
      ASSERT_EQ(Reward(answer.decision_id(), 1), v1::RECEIPT_RECORDED);
    }
    EXPECT_EQ(Learned().count, 0);
  }
  Pass(kDay);
  const v1::LearnedRow row = Report().table(0);
  EXPECT_GT(row.entries(0).outcomes(), 0);
  EXPECT_EQ(row.entries(0).expected_reward(), 0);
  EXPECT_EQ(row.entries(1).expected_reward(), 1);
  EXPECT_EQ(row.entries(2).expected_reward(), 1);
}

TEST_F(DecisionsTest, ARewardAfterAModelSwapIsCreditedAsRecordedAndCarriedAlongTheLineage) {
  shoppers.Deploy(1);
  Start();
  const Answer answer = Decide("ann");
  shoppers.Deploy(2);
  shoppers.Deploy(3);
  Pass(kDay);
  Reward(answer.decision_id(), 8);
  Pass(6 * kDay);
  const v1::CampaignReport report = Report();
  ASSERT_EQ(report.segment_lifts_size(), 1);
  EXPECT_EQ(report.segment_lifts(0).segment_id(), 1);
  ASSERT_EQ(report.table_size(), 1);
  EXPECT_EQ(report.table(0).segment_id(), 3);
  for (const auto& entry : report.table(0).entries())
    EXPECT_EQ(entry.outcomes() > 0, entry.action() == answer.action());
  EXPECT_DOUBLE_EQ(Learned().sum / Learned().count, 8);
}

TEST_F(DecisionsTest, ARewardIsEitherLearnedOrToldThatItCameTooLate) {
  Start("actions: [a], reward: explicit, cooldown: 30d", 2);
  const std::vector<Answer> answers = DecideMany(6);
  wall += 7 * kDay;
  // Each reward enters the log one step further into the closing of the windows.
  std::vector<v1::RewardResponse> responses(answers.size());
  for (size_t i = 0; i < answers.size(); ++i) {
    v1::RewardRequest request;
    request.set_decision_id(answers[i].decision_id());
    request.set_outcome(1);
    desk().Reward(request, responses[i], [](const absl::Status&) {});
    replicas.back().Step();
    replicas.front().Step();
  }
  Pass(0);
  EXPECT_EQ(responses.front().receipt(), v1::RECEIPT_RECORDED);
  EXPECT_EQ(responses.back().receipt(), v1::RECEIPT_WINDOW_CLOSED);
  EXPECT_EQ(Learned().sum, std::ranges::count(responses, v1::RECEIPT_RECORDED, &v1::RewardResponse::receipt));
}

TEST_F(DecisionsTest, AWindowWaitsForTheConsumerAndCountsOnlyPurchasesWithinIt) {
  Start("actions: {a: {cost: 1, cost_if_used: 10}}, fallback: a, holdout: 0, value: 0.5");
  const Timestamp decided = Decide("newcomer").decided_at_ms();
  Pass(20 * kDay, false);
  EXPECT_EQ(Report().closed(), 0);
  for (const auto& purchase : {std::pair(decided, 1.0), {decided + 3 * kDay, 100}, {decided + 8 * kDay, 1000}}) {
    shoppers.purchases.insert({"newcomer", purchase});
  }
  Pass(0);
  EXPECT_EQ(Learned().sum, 100);
  EXPECT_EQ(desk().knowledge()->campaigns[0].learning.overall.treated.reward.Mean(), 39);
}

TEST_F(DecisionsTest, UnconfirmedDecisionsCountInLiftButTeachNothing) {
  Start("actions: [a], reward: explicit, holdout: 0, confirm_shown: true");
  v1::ConfirmShownRequest request;
  request.set_decision_id(DecideMany(5)[0].decision_id());
  EXPECT_EQ(Call(&Desk::Confirm, request)->receipt(), v1::RECEIPT_RECORDED);
  Pass(7 * kDay);
  EXPECT_EQ(Learned().count, 1);
  EXPECT_EQ(Report().lift().treated(), 5);
}

TEST_F(DecisionsTest, ContextSplitsWhatIsLearned) {
  Start("actions: [a], reward: explicit, split_by: lead_days, split_at: [1, 7]");
  for (const double lead : {0, 1, 30}) {
    v1::DecideRequest request = For(std::to_string(lead));
    (*request.mutable_context())["lead_days"] = lead;
    Decide(request);
  }
  Pass(7 * kDay);
  std::vector<std::string> ranges;
  for (const v1::CampaignReport report = Report(); const auto& row : report.table()) ranges.push_back(row.range());
  EXPECT_THAT(ranges, testing::ElementsAre("lead_days < 1", "1 <= lead_days < 7", "lead_days >= 7"));
}

TEST_F(DecisionsTest, LearningSurvivesTakeoverEditedActionsAndAnUndoneChangeOfReward) {
  Start("actions: [a, b], reward: explicit", 2);
  for (const Answer& answer : DecideMany(60)) Reward(answer.decision_id(), answer.action() == "b");
  replicas.pop_front();
  Pass(kMinute);
  Pass(7 * kDay);
  const v1::CampaignReport before = Report();
  EXPECT_EQ(before.closed(), 60);

  Start("actions: [a, b], reward: spend");
  Decide("ann");
  Pass(kMinute);
  EXPECT_EQ(Report().closed(), 0);

  Start("actions: [b, z], reward: explicit");
  EXPECT_EQ(Report().table(0).entries(1).outcomes(), before.table(0).entries(2).outcomes());
  EXPECT_EQ(Report().table(0).entries(2).outcomes(), 0);
  EXPECT_EQ(Report().lift().DebugString(), before.lift().DebugString());
}

TEST_F(DecisionsTest, ADecisionFromAWildClockHoldsUpNoOthers) {
  Start();
  wall += 3650 * kDay;
  Decide("ann");
  wall -= 3650 * kDay;
  Start();
  Decide("bob");
  Pass(7 * kDay);
  EXPECT_EQ(Learned().count, 1);
  EXPECT_EQ(desk().counts().open, 0);
  EXPECT_LT(Report().history().rbegin()->start_ms(), wall);
}

TEST_F(DecisionsTest, ALearnerWhoseClockIsFarBehindDiscardsNothing) {
  Start();
  Pass(0);
  const Answer answer = Decide("ann");
  Reward(answer.decision_id(), 5);
  wall -= 30 * kDay;
  Start();
  Pass(kHour, false);
  wall += 30 * kDay;
  EXPECT_EQ(Decide("ann").decision_id(), answer.decision_id());
  Pass(7 * kDay);
  EXPECT_EQ(Learned().sum, 5);
}

TEST(Checkpoints, ALargeOneSpansRecordsAndATrimmedHeadIsPassedOver) {
  wire::LearningCheckpoint checkpoint;
  checkpoint.add_campaigns()->add_actions(std::string(2'000'000, 'x'));
  const std::vector<Message> messages = CheckpointMessages({"t"}, checkpoint);
  ASSERT_EQ(messages.size(), 3);
  CheckpointReader reader;
  const auto read = [&](size_t part) { return reader.Read({.records = {{.value = *messages[part].value}}}).value(); };
  for (const size_t part : {1, 2, 0, 1}) EXPECT_FALSE(read(part));
  EXPECT_EQ(read(2).value().SerializeAsString(), checkpoint.SerializeAsString());
}

TEST(Outcomes, FollowTheSource) {
  EXPECT_EQ(OutcomeOf(RewardSource::kSpend, {.spend = 100, .refunds = 30}), 70);
  EXPECT_EQ(OutcomeOf(RewardSource::kSpend, {.refunds = 30}), 0);
  EXPECT_EQ(OutcomeOf(RewardSource::kVisit, {.visits = 3}), 1);
  EXPECT_EQ(OutcomeOf(RewardSource::kAttendance, {.appointments = 1}), 1);
  EXPECT_EQ(OutcomeOf(RewardSource::kAttendance, {.visits = 1, .appointments = 1, .no_shows = 1}), 0);
}

}  // namespace
}  // namespace segue::bandit
