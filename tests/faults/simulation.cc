#include "faults/simulation.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "base/random.h"
#include "log/memory_log.h"
#include "pipeline/deployment.h"
#include "pipeline/ingest.h"
#include "pipeline/stages.h"
#include "pipeline/worker.h"
#include "segue/v1/records.pb.h"
#include "train/options.h"
#include "view/view.h"

namespace segue {
namespace {

constexpr Duration kRound = 250;
constexpr Duration kSessionTimeout = 2 * kSecond;
constexpr int kMostRounds = 2000;

// Bug::kNoRollback: lends the worker a stage that lives on through errors, and is not restored again.
class Unforgetting : public Stage {
 public:
  struct Memory {
    std::unique_ptr<Stage> stage;
    std::set<Partition> held;
  };

  explicit Unforgetting(Memory& memory) : stage_(*memory.stage), held_(memory.held) {}

  std::string Group() const override { return stage_.Group(); }
  std::vector<std::string> Inputs() const override { return stage_.Inputs(); }
  bool TrimsInput(const Partition& input) const override { return stage_.TrimsInput(input); }
  std::vector<Partition> Assign(const Position& input, Timestamp wall) override {
    return held_.insert(input.partition).second ? stage_.Assign(input, wall) : std::vector<Partition>();
  }
  absl::Status Restore(const Batch& batch) override { return stage_.Restore(batch); }
  void Revoke(const Partition& input) override {
    held_.erase(input);
    stage_.Revoke(input);
  }
  absl::Status Process(const Batch& batch, Timestamp wall, Output& output) override {
    return stage_.Process(batch, wall, output);
  }
  absl::Status Flush(Timestamp wall, Output& output) override { return stage_.Flush(wall, output); }
  void Committed(const std::vector<int64_t>& offsets) override { stage_.Committed(offsets); }

 private:
  Stage& stage_;
  std::set<Partition>& held_;
};

class Simulation {
 public:
  Simulation(const Story& story, const Plan& plan) : story_(story), plan_(plan), random_(plan.chaos) {
    options_.shards = plan.shards;
    options_.clock.idle_after = kSecond;
    options_.privacy.purge_after = 0;
    options_.trim_delay = kSecond;
    train_.algorithm = "minibatch-kmeans";
    train_.k = 3;
    train_.describe = false;
    train_.history_windows = 3;
    Check(Complete(options_));
    Check(log_->EnsureTopics({{Story::kTopic, Story::kPartitions}}));
    Check(OpenDeployment(*log_, options_, {}));
    view_ = std::make_unique<View>(view_log_, options_);
    if (plan.scorer_wakes > 0) Check(view_->Follow(0).status());
    for (int stage = 0; stage < kStages; ++stage) Start(stage);
  }

  Result Run() {
    while (!(result_.settled = HasSettled()) && rounds_ < kMostRounds) Round();
    ReadTheScorer();
    ReadTheOutputTopics();
    for (const Process& process : processes_) result_.fenced_commits += process.log->fenced_commits();
    return result_;
  }

 private:
  static constexpr int kStages = 4;

  struct Process {
    int stage;
    std::unique_ptr<FaultyLog> log;
    Unforgetting::Memory memory;
    std::unique_ptr<Worker> worker;  // null once it has ended
    Timestamp forgotten_at = 0;      // when the log gives up on it, if it crashed
    bool in_call = false;
  };

  void Check(const absl::Status& status) {
    const bool expected = absl::StrContains(status.message(), "injected") || absl::IsAborted(status);
    if (!status.ok() && !expected) result_.last_error = status.ToString();
  }

  bool Chance(double probability) {
    return plan_.chaos != 0 && rounds_ < calm_from_ && random_.Uniform() < probability;
  }

  Fault BeforeCall(bool commit) {
    if (result_.calls++ == plan_.failing_call) return ++result_.failures, plan_.fault;
    // The caller freezes in the middle of its step, perhaps past its session, and the rest of the world goes on.
    if (stalled_ < 2 && Chance(commit ? 0.05 : 0.007)) {
      ++result_.stalls;
      ++stalled_;
      for (size_t rounds = 1 + random_.Below(24); rounds > 0; --rounds) Round();
      --stalled_;
    }
    if (!Chance(commit ? 0.06 : 0.015)) return Fault::kNone;
    ++result_.failures;
    return static_cast<Fault>(1 + random_.Below(4));
  }

  void Start(int stage) {
    Process& process = processes_.emplace_back(stage);
    process.log = std::make_unique<FaultyLog>(*log_, [this](bool commit) { return BeforeCall(commit); }, plan_.bug);
    std::vector<StageMaker> makers = *ConsumerStages(*process.log, options_, {});
    makers.push_back(ManagerStage(options_, train_));
    auto make = makers.at(stage).make;
    if (plan_.bug == Bug::kNoRollback && makers[stage].name == "fold") {
      process.memory.stage = make();
      make = [&process] { return std::make_unique<Unforgetting>(process.memory); };
    }
    process.worker = std::make_unique<Worker>(
        *process.log, make, Worker::Options{.wall = [this] { return wall_; }, .trim_interval = kSecond});
  }

  void Round() {
    ++rounds_;
    wall_ += kRound;
    Feed();
    for (int stage = 0; stage < kStages; ++stage) {
      const auto running =
          std::ranges::count_if(processes_, [&](const Process& p) { return p.stage == stage && p.worker; });
      if (running == 0 || (running < 3 && Chance(0.05))) Start(stage);
    }
    for (Process& process : processes_) {
      if (process.worker && !process.in_call && !Chance(0.2)) Step(process);
      if (!process.worker && process.forgotten_at <= wall_) process.log->Bury();
    }
    if (!view_in_call_ && rounds_ >= plan_.scorer_wakes && !Chance(0.2)) {
      if (Chance(0.02)) view_ = std::make_unique<View>(view_log_, options_);
      view_in_call_ = true;
      Check(view_->Follow(0).status());
      view_in_call_ = false;
    }
  }

  void Step(Process& process) {
    process.in_call = true;
    Check(process.worker->Step(0).status());
    process.in_call = false;
    if (Chance(0.015)) {
      ++result_.crashes;
      process.log->Die();
      process.forgotten_at = wall_ + kSessionTimeout;
      process.worker.reset();
    } else if (Chance(0.01)) {
      process.worker.reset();
    }
  }

  // In bursts, with pauses long enough for the clock to settle and for changes to be announced.
  void Feed() {
    if (rounds_ % 20 >= 10 || fed_ == story_.records.size()) return;
    const size_t count = std::min(story_.records.size() - fed_, plan_.chaos != 0 ? random_.Below(30) : 25);
    const auto first = story_.records.begin() + fed_;
    Check(writer_->Append({first, first + count}, kMinute).status());
    fed_ += count;
    calm_from_ = rounds_ + 40;
  }

  // Does as `publish --wait` does, once the routers have read everything.
  bool HasSettled() {
    if (fed_ < story_.records.size()) return false;
    bool settled = false;
    view_->Inspect([&](const View::State& state) {
      int64_t routed = 0;
      for (const wire::Source& source : state.clock.sources()) routed += source.next_offset();
      if (!marked_ && routed >= fed_) Check(writer_->Append({EndMarkMessage(options_.topics())}, kMinute).status());
      marked_ |= routed >= fed_;
      settled = view_->ready() && state.HasSettled(1);
    });
    // The mark speaks only for the ingest topic. The last times in other topics are trusted once those are idle.
    return settled && view_->Now()->as_of >= story_.last_sale;
  }

  void ReadTheScorer() {
    const std::shared_ptr<const Moment> now = view_->Now();
    view_->ledgers().ForEach([&](const LedgerView::Customer& customer) {
      const Features features = FeaturesOf(customer.ledger, AsOf::Through(now->as_of), options_.calendar);
      const std::string id(customer.id.view());
      result_.customers[id] = {std::llround(features[kFrequency]), std::llround(features[kMonetary])};
      result_.segments[id] = view_->ledgers().AnswerFor(customer, *now).segment;
    });
    view_->Inspect([&](const View::State& state) {
      for (const wire::ShardState& shard : state.shards) {
        result_.applied += shard.applied();
        result_.duplicates += shard.duplicates();
      }
      for (const auto& model : state.chronicle.models) result_.models.push_back(model->proto().SerializeAsString());
      for (const v1::Verdict& verdict : state.chronicle.verdicts)
        result_.verdicts.push_back(verdict.SerializeAsString());
    });
  }

  void ReadTheOutputTopics() {
    const Topics topics = options_.topics();
    const auto ledgers = log_->Offsets(topics.ledgers().topic);
    result_.trimmed_ledgers = std::ranges::any_of(*ledgers, [](OffsetRange range) { return range.start > 0; });
    std::map<std::string, int, std::less<>> announced;
    Check(ReadToEnd(*log_, {{topics.rejects()}, {topics.changes()}}, [&](const Batch& batch) {
      for (const Record& record : batch.records) {
        const std::string value(record.value);
        if (v1::Reject reject; batch.partition == topics.rejects() && reject.ParseFromString(value)) {
          result_.rejects.emplace(reject.partition(), reject.offset());
          continue;
        }
        const auto field = [&](const std::string& name) {
          return std::stoi(value.substr(value.find(name) + name.size()));
        };
        const int from = field(R"("from_segment_id":)");
        int& segment = announced.try_emplace(std::string(record.key), from).first->second;
        result_.broken_changes += std::exchange(segment, field(R"("to_segment_id":)")) != from;
        ++result_.changes;
      }
      return absl::OkStatus();
    }));
  }

  const Story& story_;
  const Plan plan_;
  Random random_;
  PipelineOptions options_;
  TrainOptions train_;
  Result result_;

  Timestamp wall_ = 20'000 * kDay;
  int rounds_ = 0;
  int calm_from_ = kMostRounds;
  int stalled_ = 0;
  size_t fed_ = 0;
  bool marked_ = false;

  const std::unique_ptr<Log> log_ = OpenMemoryLog({.patience = kSessionTimeout, .clock = [this] { return wall_; }});
  const std::unique_ptr<Writer> writer_ = *log_->OpenWriter();
  std::list<Process> processes_;  // only grows, so that a round inside a stall cannot disturb the one outside
  FaultyLog view_log_{*log_, [this](bool commit) { return BeforeCall(commit); }, Bug::kNone};
  std::unique_ptr<View> view_;
  bool view_in_call_ = false;
};

}  // namespace

Result Simulate(const Story& story, const Plan& plan) { return Simulation(story, plan).Run(); }

std::string Differences(const Result& result, const Story& story, const Result& fault_free) {
  std::string found;
  const auto expect = [&](bool holds, const std::string& otherwise) { found += holds ? "" : otherwise + "; "; };
  expect(result.settled, "never settled, last error: " + result.last_error);
  expect(result.customers == story.customers,
         fmt::format("totals are wrong, with {} of {} customers", result.customers.size(), story.customers.size()));
  expect(result.applied == story.applied, fmt::format("applied {} of {}", result.applied, story.applied));
  expect(result.duplicates == story.duplicates,
         fmt::format("{} duplicates, not {}", result.duplicates, story.duplicates));
  expect(result.rejects == story.rejects, "rejects are lost or doubled");
  expect(result.broken_changes == 0, "changes are lost or doubled");
  expect(result.models == fault_free.models, "models differ");
  expect(result.verdicts == fault_free.verdicts, "verdicts differ");
  expect(result.segments == fault_free.segments, "segments differ");
  return found;
}

}  // namespace segue
