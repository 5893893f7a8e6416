#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <list>
#include <map>

#include "decisions/courier.h"
#include "decisions/learner.h"
#include "decisions/report.h"
#include "log/memory_log.h"
#include "pipeline/worker.h"
#include "segue/v1/model.pb.h"
#include "settings/table.h"

namespace segue::bandit {

using Answer = v1::DecideResponse;

// Customers whose segments and purchases a test sets directly.
struct Shoppers : CustomerSource {
  std::string StoredId(std::string_view id) const override { return std::string(id); }
  Timestamp ErasedThrough(std::string_view id) const override {
    const auto found = erased.find(id);
    return found == erased.end() ? kNever : found->second;
  }
  bool HasEventAfter(std::string_view id, Timestamp time) const override {
    const auto [first, last] = purchases.equal_range(id);
    return std::any_of(first, last, [time](const auto& purchase) { return purchase.second.first > time; });
  }
  Profile ProfileOf(std::string_view id, bool /*with_features*/) const override {
    if (id.starts_with("new")) return {};
    return {segment, "Regulars", models.size(), features};
  }
  Activity ActivityOf(std::string_view id, Timestamp start, Timestamp end) const override {
    Activity activity;
    for (auto [each, last] = purchases.equal_range(id); each != last; ++each) {
      if (each->second.first >= start && each->second.first < end) activity.spend += each->second.second;
    }
    return activity;
  }
  EventTimes Times() const override { return times; }
  std::vector<std::shared_ptr<const Model>> Models() const override { return models; }

  // Deploys a model whose one segment took over everyone.
  void Deploy(SegmentId id) {
    v1::Model model;
    model.set_version(models.size() + 1);
    v1::Segmenter& segmenter = *model.mutable_segmenter();
    segmenter.add_axes()->set_feature("frequency");
    segmenter.mutable_axes(0)->set_scale(1);
    segmenter.add_prototypes(0);
    segmenter.add_labels(0);
    segmenter.set_clusters(1);
    model.add_segments()->set_id(id);
    v1::Origin& origin = *model.mutable_segments(0)->add_origins();
    origin.set_segment_id(std::exchange(segment, id));
    origin.set_share(1);
    models.push_back(Model::FromProto(model).value());
  }

  SegmentId segment = 1;
  Features features{};
  std::map<std::string, Timestamp, std::less<>> erased;
  std::multimap<std::string, std::pair<Timestamp, double>, std::less<>> purchases;
  EventTimes times;
  std::vector<std::shared_ptr<const Model>> models;
};

// Scorers on one log, driven on one thread under a virtual wall clock.
struct DecisionsTest : testing::Test {
  struct Replica {
    explicit Replica(DecisionsTest& test) : Replica(test, *test.log) {}
    Replica(DecisionsTest& test, Log& log)
        : desk(test.options, test.topics, test.shoppers, ++test.seeds, [&test] { return test.wall; }),
          courier(log, *test.writer, desk),
          learner(log, [this] { return std::make_unique<Learner>(desk); }, {.wall = [&test] { return test.wall; }}) {}

    void Read() {
      ASSERT_EQ(courier.ReadLearned(0), absl::OkStatus());
      ASSERT_EQ(courier.ReadDecisions(0), absl::OkStatus());
      desk.Tidy();
    }
    void Step() {
      ASSERT_EQ(courier.Append(0), absl::OkStatus());
      Read();
      ASSERT_EQ(learner.Step(0).status(), absl::OkStatus());
    }

    Desk desk;
    Courier courier;
    Worker learner;
  };

  // Starts afresh, as after a crash, with these settings of campaign c.
  void Start(const std::string& campaign = "actions: [a, b], reward: explicit, holdout: 0", int scorers = 1) {
    replicas.clear();
    options.campaigns.clear();
    SettingsTable table;
    Declare(table, options);
    ASSERT_EQ(table.Set("campaigns.c={" + campaign + "}"), absl::OkStatus());
    ASSERT_EQ(log->EnsureTopics(topics.Specs(options)), absl::OkStatus());
    for (int i = 0; i < scorers; ++i) replicas.emplace_back(*this);
    Settle();
  }
  void Settle() {
    for (int round = 0; round < 4; ++round) {
      for (Replica& replica : replicas) replica.Step();
    }
  }
  // Time passes, with the ledgers keeping up unless the consumer is down.
  void Pass(Duration time, bool consumer_is_up = true) {
    for (const Duration step : {time, kMinute}) {  // the second lets the last checkpoint fall due
      wall += step;
      if (consumer_is_up) shoppers.times = {wall, wall};
      Settle();
    }
  }

  static v1::DecideRequest For(const std::string& customer) {
    v1::DecideRequest request;
    request.set_customer_id(customer);
    return request;
  }
  template <typename Response, typename Request>
  absl::StatusOr<Response> Call(void (Desk::*method)(const Request&, Response&, Desk::Done), const Request& request) {
    Response response;
    absl::Status status = absl::UnknownError("never answered");
    (desk().*method)(request, response, [&](const absl::Status& result) { status = result; });
    Settle();
    return status.ok() ? absl::StatusOr<Response>(response) : status;
  }
  Answer Decide(const v1::DecideRequest& request) { return Call<Answer>(&Desk::Decide, request).value(); }
  Answer Decide(const std::string& customer) { return Decide(For(customer)); }
  std::vector<Answer> DecideMany(int customers) {
    v1::BatchDecideRequest request;
    for (int i = 0; i < customers; ++i) *request.add_requests() = For(std::to_string(i));
    const auto response = Call<v1::BatchDecideResponse>(&Desk::Decide, request).value();
    return {response.decisions().begin(), response.decisions().end()};
  }
  v1::Receipt Reward(const std::string& decision, double outcome) {
    v1::RewardRequest request;
    request.set_decision_id(decision);
    request.set_outcome(outcome);
    return Call(&Desk::Reward, request).value().receipt();
  }

  Desk& desk() { return replicas.back().desk; }
  v1::CampaignReport Report() { return ReportOn(desk().knowledge()->campaigns[0], nullptr); }
  // Over all segments and actions.
  Tally Learned() {
    Tally sum;
    for (const Tally& tally : desk().knowledge()->campaigns[0].learning.evidence.Totals()) sum.Add(tally);
    return sum;
  }

  Timestamp wall = 20'000 * kDay;
  uint64_t seeds = 0;
  ActionOptions options;
  DecisionTopics topics{Topics("test")};
  Shoppers shoppers;
  std::unique_ptr<Log> log = OpenMemoryLog();
  std::unique_ptr<Writer> writer = log->OpenWriter().value();
  std::list<Replica> replicas;
};

}  // namespace segue::bandit
