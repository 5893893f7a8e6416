// Three scorers decide and take rewards while calls to the log fail, appends go astray and processes are killed.

#include <set>

#include "base/random.h"
#include "decisions/harness.h"
#include "faults/faulty_log.h"

namespace segue::bandit {
namespace {

constexpr Duration kCooldown = 30 * kSecond;
constexpr Duration kSessionTimeout = 2 * kSecond;

class DecisionFaults : public DecisionsTest, public testing::WithParamInterface<int> {
 protected:
  struct Scorer {
    explicit Scorer(DecisionFaults& test)
        : log(
              *test.log, [&test](bool /*commit*/) { return test.NextFault(); }, Bug::kNone),
          replica(std::in_place, test, log) {}
    ~Scorer() { Kill(); }

    void Kill() {
      log.Die();
      if (replica) replica->desk.Close();
      replica.reset();
    }

    FaultyLog log;
    std::optional<Replica> replica;
  };

  Fault NextFault() { return random_.Below(12) == 0 ? static_cast<Fault>(1 + random_.Below(4)) : Fault::kNone; }

  void Move(std::unique_ptr<Scorer>& scorer) {
    Replica& replica = *scorer->replica;
    const size_t move = random_.Below(200);
    if (move == 0) {
      scorer->Kill();
      killed_ = std::exchange(scorer, std::make_unique<Scorer>(*this));
    } else if (move < 30) {
      Decide(replica.desk);
    } else if (move < 50) {
      Reward(replica.desk);
    } else if (move < 100) {
      Append(replica.desk);
    } else if (move < 160) {
      replica.courier.ReadLearned(0).IgnoreError();
      if (replica.courier.has_knowledge()) replica.courier.ReadDecisions(0).IgnoreError();
      replica.desk.Tidy();
    } else if (replica.courier.has_decisions()) {
      replica.learner.Step(0).IgnoreError();
    }
  }

  // A few appends are lost, and a few arrive after later ones.
  void Append(Desk& desk) {
    std::vector<Message> messages = desk.TakeOutbox(0);
    const size_t fate = random_.Below(30);
    if (fate == 1 || fate == 2) messages.swap(delayed_);
    ASSERT_TRUE(fate == 0 || messages.empty() || writer->Append(std::move(messages), kSecond).ok());
  }

  // Customers come in pairs of calls, which race when they go to different scorers.
  void Decide(Desk& desk) {
    const auto answer = std::make_shared<Answer>();
    const uint64_t customer = MixHash(GetParam(), calls_++ / 2) % 40;
    desk.Decide(For(std::to_string(customer)), *answer, [=, this](const absl::Status& /*status*/) {
      if (answer->decision_id().empty()) return;
      if (given_[customer].emplace(answer->decided_at_ms(), answer->decision_id()).second) {
        ids_.push_back(answer->decision_id());
      }
    });
  }

  void Reward(Desk& desk) {
    if (ids_.empty()) return;
    v1::RewardRequest request;
    request.set_decision_id(ids_[ids_.size() - 1 - random_.Below(std::min<size_t>(ids_.size(), 20))]);
    request.set_outcome(1);
    const auto response = std::make_shared<v1::RewardResponse>();
    desk.Reward(request, *response, [=, this](const absl::Status& status) {
      const bool taken = response->receipt() == v1::RECEIPT_RECORDED || response->receipt() == v1::RECEIPT_DUPLICATE;
      if (taken) acknowledged_.insert(request.decision_id());
      if (taken || !status.ok()) perhaps_taken_.insert(request.decision_id());
    });
  }

  // As found by one who reads the whole topic and forgets nothing.
  int64_t DecisionsInTheLog() {
    Desk desk(options, topics, shoppers, 0);
    const std::unique_ptr<Reader> reader = log->OpenReader({{topics.decisions}}).value();
    const std::vector<Batch> batches = reader->Poll(0).value();
    for (const Batch& batch : batches) EXPECT_EQ(desk.Follow(batch), absl::OkStatus());
    return desk.counts().open;
  }

  void Simulate() {
    log = OpenMemoryLog({.patience = kSessionTimeout, .clock = [this] { return wall; }});
    writer = log->OpenWriter().value();
    Start("actions: [a, b], reward: explicit, cooldown: 30s, reward_window: 10s", 0);
    std::array<std::unique_ptr<Scorer>, 3> scorers;
    for (auto& scorer : scorers) scorer = std::make_unique<Scorer>(*this);
    for (int step = 0; step < 8000; ++step, wall += 25) Move(scorers[random_.Below(scorers.size())]);
    killed_.reset();
  }

  Random random_{static_cast<uint64_t>(GetParam())};
  uint64_t calls_ = 0;
  std::vector<Message> delayed_;
  std::map<uint64_t, std::set<std::pair<Timestamp, std::string>>> given_;  // by customer
  std::vector<std::string> ids_;
  std::set<std::string> acknowledged_;
  std::set<std::string> perhaps_taken_;
  std::unique_ptr<Scorer> killed_;  // keeps its place in the learner's group
};

TEST_P(DecisionFaults, NobodyGetsTwoDecisionsInACoolDownAndEveryAcknowledgedRewardCountsOnce) {
  Simulate();
  replicas.emplace_back(*this);
  for (int round = 0; round < 3; ++round) Pass(kMinute);

  for (const auto& [customer, decisions] : given_) {
    for (auto next = std::next(decisions.begin()); next != decisions.end(); ++next) {
      ASSERT_GE(next->first - std::prev(next)->first, kCooldown) << customer;
    }
  }
  EXPECT_GT(acknowledged_.size(), 30);
  EXPECT_GE(Learned().sum, acknowledged_.size());
  EXPECT_LE(Learned().sum, perhaps_taken_.size());
  EXPECT_EQ(Report().decisions(), DecisionsInTheLog());
  EXPECT_EQ(Report().closed(), Report().decisions());
  EXPECT_EQ(desk().counts().open, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, DecisionFaults, testing::Range(0, 60));

}  // namespace
}  // namespace segue::bandit
