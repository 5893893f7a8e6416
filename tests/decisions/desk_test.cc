#include "base/random.h"
#include "decisions/harness.h"

namespace segue::bandit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const auto kIgnore = [](const absl::Status&) {};

TEST_F(DecisionsTest, ACustomerKeepsOneDecisionThroughRetriesAndRestartsUntilTheCoolDownEnds) {
  Start();
  const Answer first = Decide("ann");
  EXPECT_EQ(first.reason(), Answer::REASON_DECIDED);
  Pass(6 * kDay);
  Start();
  const Answer again = Decide("ann");
  EXPECT_EQ(again.reason(), Answer::REASON_REPEATED);
  EXPECT_EQ(again.decision_id(), first.decision_id());
  Pass(kDay);
  EXPECT_EQ(Decide("ann").reason(), Answer::REASON_DECIDED);
}

TEST_F(DecisionsTest, ScorersThatRaceAndLagNeverGiveTwoDecisionsInACoolDown) {
  options.timeout = kDay;
  Start("actions: [a, b], reward: explicit, cooldown: 5m, reward_window: 1h", 3);
  Random random(7);
  std::list<std::pair<size_t, Answer>> answers;
  for (int step = 0; step < 3000; ++step, wall += kSecond) {
    Replica& replica = *std::next(replicas.begin(), static_cast<int>(random.Below(3)));
    const size_t move = random.Below(12);
    ASSERT_TRUE(move != 0 || replica.courier.Append(0).ok());
    if (move == 1) replica.Read();
    if (move < 2) continue;
    auto& [customer, answer] = answers.emplace_back(random.Below(20), Answer());
    replica.desk.Decide(For(std::to_string(customer)), answer, kIgnore);
  }
  Pass(0);
  std::map<size_t, std::map<Timestamp, std::string>> decisions;
  int64_t made = 0;
  for (const auto& [customer, answer] : answers) {
    ASSERT_FALSE(answer.decision_id().empty());
    ASSERT_EQ(decisions[customer].try_emplace(answer.decided_at_ms(), answer.decision_id()).first->second,
              answer.decision_id());
    made += answer.reason() == Answer::REASON_DECIDED;
  }
  for (const auto& [customer, times] : decisions) {
    for (auto time = std::next(times.begin()); time != times.end(); ++time) {
      ASSERT_GE(time->first - std::prev(time)->first, 5 * kMinute);
    }
  }
  EXPECT_GT(made, 100);
  EXPECT_EQ(Report().decisions(), made);
}

TEST_F(DecisionsTest, LoggedProbabilitiesAreTheRatesAtWhichActionsAreGiven) {
  Start("actions: [a, b], holdout: 0, exploration: 0.3");
  const std::vector<Answer> first = DecideMany(300);
  for (size_t i = 0; i < first.size(); ++i) {
    if (first[i].action() == "b") shoppers.purchases.insert({std::to_string(i), {wall + kDay, 10}});
  }
  Pass(7 * kDay);
  std::map<std::string, double> weights;
  for (const Answer& answer : DecideMany(1000)) weights[answer.action()] += 1 / answer.probability();
  EXPECT_NEAR(weights["b"], 1000, 50);
  EXPECT_NEAR(weights["a"] + weights["none"], 2000, 400);
  EXPECT_NEAR(Report().table(0).entries(2).probability(), 0.8, 0.01);
}

TEST_F(DecisionsTest, EligibilityFiltersActionsBeforeTheDraw) {
  Start(R"(holdout: 0, fallback: b, actions: {a: {when: [context.basket >= 50]}, b: {segments: [0, Regulars]},
                                              c: {when: [frequency > 3]}, d: {segments: [9]}})");
  v1::DecideRequest request = For("ann");
  request.set_preview(true);
  EXPECT_THAT(Decide(request).eligible_actions(), ElementsAre("none", "b"));
  (*request.mutable_context())["basket"] = 50;
  shoppers.features[kFrequency] = 4;
  request.add_exclude("b");
  EXPECT_THAT(Decide(request).eligible_actions(), ElementsAre("none", "a", "c"));
  EXPECT_NEAR(Decide(request).probability(), 1.0 / 3, 1e-12);
  request.set_preview(false);
  request.set_customer_id("newcomer");
  EXPECT_EQ(Decide(request).reason(), Answer::REASON_NOT_ELIGIBLE);
  EXPECT_EQ(log->Offsets(topics.decisions.topic)->at(0).end, 0);

  EXPECT_EQ(Decide("newcomer").action(), "b");
  EXPECT_EQ(Decide(request).reason(), Answer::REASON_COOLING_DOWN);
}

TEST_F(DecisionsTest, ABatchWithABadRequestDecidesNothing) {
  Start();
  v1::BatchDecideRequest request;
  *request.add_requests() = For("ann");
  *request.add_requests() = For("bob");
  request.mutable_requests(1)->add_exclude("vocher");
  EXPECT_EQ(Call<v1::BatchDecideResponse>(&Desk::Decide, request).status().message(),
            "requests[1]: in campaign c, exclude may name only: a b");
  EXPECT_EQ(desk().counts().open, 0);
}

TEST_F(DecisionsTest, WithTheLogDownDecideDoesNothingAndALateProposalIsNotLearnedFrom) {
  Start();
  const Answer standing = Decide("ann");
  Answer answer;
  desk().Decide(For("bob"), answer, kIgnore);
  std::vector<Message> stuck = desk().TakeOutbox(0);
  for (int tries = 0; tries < 2; ++tries) {
    wall += options.timeout;
    desk().Tidy();
    desk().TakeOutbox(0);
  }
  EXPECT_EQ(answer.reason(), Answer::REASON_UNAVAILABLE);
  EXPECT_EQ(answer.action(), "none");
  EXPECT_EQ(answer.decision_id(), "");

  // From now on callers need not wait to hear so, and standing decisions are still served.
  Answer at_once;
  desk().Decide(For("cy"), at_once, kIgnore);
  EXPECT_EQ(at_once.reason(), Answer::REASON_UNAVAILABLE);
  EXPECT_EQ(Decide("ann").decision_id(), standing.decision_id());
  EXPECT_TRUE(absl::IsUnavailable(Call(&Desk::Reward, v1::RewardRequest()).status()));

  ASSERT_TRUE(writer->Append(std::move(stuck), kSecond).ok());
  Pass(options.timeout);
  EXPECT_EQ(Decide("cy").reason(), Answer::REASON_DECIDED);
  Pass(7 * kDay);
  EXPECT_EQ(Report().left_out(), 1);
  EXPECT_EQ(Learned().count, 2);
}

TEST_F(DecisionsTest, AScorerThatIsStillLoadingDecidesNothing) {
  Start();
  replicas.emplace_back(*this);
  EXPECT_EQ(Decide("ann").reason(), Answer::REASON_UNAVAILABLE);
  EXPECT_EQ(Decide("ann").reason(), Answer::REASON_DECIDED);
}

TEST_F(DecisionsTest, OpenDecisionsAreBoundedAndLeaveMemoryWhenFinished) {
  options.max_open = 10;
  Start();
  DecideMany(10);
  EXPECT_EQ(Decide("ann").reason(), Answer::REASON_UNAVAILABLE);
  Pass(7 * kDay);
  EXPECT_EQ(desk().counts().open, 0);
  EXPECT_EQ(Decide("ann").reason(), Answer::REASON_DECIDED);
}

TEST_F(DecisionsTest, ErasureRemovesEveryPendingDecisionAlsoAfterARestart) {
  const std::string campaign = "actions: [a], reward: explicit, cooldown: 1d";
  Start(campaign);
  const Answer first = Decide("ann");
  Pass(kDay);
  const Answer second = Decide("ann");
  Decide("bob");
  shoppers.erased["ann"] = wall;
  desk().Erase("ann");
  for (int run = 0; run < 2; ++run) {
    Settle();
    for (const Answer& answer : {first, second})
      EXPECT_EQ(Reward(answer.decision_id(), 1), v1::RECEIPT_UNKNOWN_DECISION);
    EXPECT_EQ(Decide("ann").reason(), Answer::REASON_ERASED);
    EXPECT_EQ(desk().counts().open, 1);
    Start(campaign);
  }
  Pass(7 * kDay);
  EXPECT_EQ(Learned().count, 1);
}

TEST_F(DecisionsTest, AnErasureWithNoNoticeStillRemovesTheDecision) {
  Start();
  DecideMany(300);
  shoppers.erased["299"] = wall;
  Settle();
  EXPECT_EQ(desk().counts().open, 299);
}

TEST_F(DecisionsTest, OneWhoComesBackAfterAnErasureKeepsOnlyTheNewDecision) {
  Start();
  const Answer before = Decide("ann");
  // The stream runs behind the wall clock, so the tombstone is dated before the decision.
  shoppers.erased["ann"] = wall - kHour;
  shoppers.purchases.insert({"ann", {wall, 10}});
  const Answer after = Decide("ann");
  EXPECT_EQ(after.reason(), Answer::REASON_DECIDED);
  desk().Erase("ann");  // a notice that comes late
  Settle();
  EXPECT_EQ(Decide("ann").decision_id(), after.decision_id());

  shoppers.purchases.clear();  // this scorer has yet to see her come back
  Start();
  shoppers.purchases.insert({"ann", {wall, 10}});
  EXPECT_EQ(Decide("ann").decision_id(), after.decision_id());
  EXPECT_EQ(Reward(before.decision_id(), 1), v1::RECEIPT_UNKNOWN_DECISION);
}

TEST_F(DecisionsTest, AProposalThatLostStaysLostForAScorerThatStartsAfterTheWinner) {
  const std::string campaign = "actions: [a], reward: explicit";
  options.timeout = 30 * kDay;
  Start(campaign, 2);
  Replica& lagging = replicas.front();
  Replica& leading = replicas.back();
  std::array<Answer, 3> answers;
  for (const auto& [replica, customer] : {std::pair(&leading, 0), {&leading, 1}, {&lagging, 2}}) {
    replica->desk.Decide(For(customer == 1 ? "bob" : "ann"), answers[customer], kIgnore);
    ASSERT_EQ(replica->courier.Append(0), absl::OkStatus());
    wall += kDay;
  }
  Pass(4 * kDay);
  ASSERT_EQ(answers[2].decision_id(), answers[0].decision_id());
  Decide("cy");
  Pass(0);
  ASSERT_EQ(desk().knowledge()->start.offset, 1);
  Start(campaign);
  EXPECT_EQ(Decide("ann").reason(), Answer::REASON_DECIDED);
}

TEST_F(DecisionsTest, ARewardForADecisionThatOnlyARetryWasGivenIsLearned) {
  Start();
  Answer timed_out;
  desk().Decide(For("ann"), timed_out, kIgnore);
  std::vector<Message> stuck = desk().TakeOutbox(0);
  wall += options.timeout;
  desk().Tidy();
  ASSERT_TRUE(writer->Append(std::move(stuck), kSecond).ok());
  Settle();
  EXPECT_EQ(Reward(Decide("ann").decision_id(), 5), v1::RECEIPT_RECORDED);
  Pass(7 * kDay);
  EXPECT_EQ(Learned().sum, 5);
}

TEST_F(DecisionsTest, ANewerFormatIsRefused) {
  Start();
  wire::DecisionRecord record;
  record.set_format(kDecisionsFormat + 1);
  ASSERT_TRUE(writer->Append({{topics.decisions, "", record.SerializeAsString()}}, kSecond).ok());
  EXPECT_THAT(std::string(replicas.back().courier.ReadDecisions(0).message()), HasSubstr("upgrade Segue"));
}

}  // namespace
}  // namespace segue::bandit
