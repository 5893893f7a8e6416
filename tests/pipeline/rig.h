#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "base/must.h"
#include "base/status.h"
#include "log/memory_log.h"
#include "pipeline/deployment.h"
#include "pipeline/ingest.h"
#include "pipeline/stages.h"
#include "pipeline/worker.h"
#include "synth/generator.h"
#include "train/trainer.h"
#include "view/view.h"

namespace segue {

inline constexpr Timestamp k2011 = 1293840000000;
inline constexpr Timestamp kNow = 1798761600000;  // the start of 2027

inline std::string Sale(const std::string& customer, Timestamp time, double amount = 10, const std::string& more = "") {
  return fmt::format(R"({{"customer_id":"{}","time":"{}","amount":{}{}}})", customer, FormatTime(time), amount, more);
}

// The whole pipeline and a scorer's view on one thread, with a wall clock that moves only when told to.
class Rig {
 public:
  explicit Rig(int partitions = 1, PipelineOptions chosen = {.shards = 3})
      : options(std::move(chosen)), partitions_(partitions) {
    Must(Complete(options));
    Must(log->EnsureTopics({{.name = "transactions", .partitions = partitions, .owned = false}}));
    Must(OpenDeployment(*log, options, {}));
    writer_ = Must(log->OpenWriter());
    Restart();
  }

  // Forgets all that is not in the log.
  void Restart() {
    workers_.clear();
    std::vector<StageMaker> stages = Must(ConsumerStages(*log, options, {}));
    stages.push_back(ManagerStage(options, train));
    for (const StageMaker& stage : stages) {
      workers_.push_back(std::make_unique<Worker>(
          *log, stage.make, Worker::Options{.wall = [this] { return wall; }, .trim_interval = 0}));
    }
    view = std::make_unique<View>(*log, options);
  }

  void Append(Message message) { Must(writer_->Append({std::move(message)}, 0)); }
  void Produce(const std::string& json, int partition = 0) { Append({{"transactions", partition}, "", json}); }
  // Sends generated events as JSON, each to any partition.
  void Produce(const SynthOptions& shop, Timestamp from = kNever, Timestamp to = kLatestTime) {
    for (Generator generator(shop); !generator.done();) {
      for (const SynthEvent& event : generator.NextDay()) {
        std::string json;
        AppendJson(event, json);
        if (event.time >= from && event.time < to) Produce(json, static_cast<int>(StableHash(json) % partitions_));
      }
      if (++days_ % 20 == 0) Run(100);
    }
  }

  // Runs until nothing is left to do, after moving the wall clock.
  void Run(Duration elapsed = 0, bool follow = true) {
    wall += elapsed;
    for (bool busy = true; std::exchange(busy, false);) {
      for (const auto& worker : workers_) busy |= Must(worker->Step(0)).busy;
      if (follow) busy |= Must(view->Follow(0));
    }
  }
  // Long enough for every partition to be idle.
  void Settle() {
    for (int i = 0; i < 5; ++i) Run(i ? 3 * kSecond : 0);
  }

  Features FeaturesFor(const std::string& customer) const {
    Features features{};
    view->ledgers().With(customer, [&](const auto& found) {
      features = FeaturesOf(found.ledger, AsOf::Through(as_of()), options.calendar);
    });
    return features;
  }
  // Each customer's segment and features.
  std::map<std::string, std::pair<SegmentId, Features>> Everyone() const {
    std::map<std::string, std::pair<SegmentId, Features>> all;
    view->ledgers().ForEach([&](const LedgerView::Customer& customer) {
      all[std::string(customer.id.view())] = {view->ledgers().AnswerFor(customer, *view->Now()).segment,
                                              FeaturesOf(customer.ledger, AsOf::Through(as_of()), options.calendar)};
    });
    return all;
  }
  View::State state() const {
    View::State copy;
    view->Inspect([&](const View::State& state) { copy = state; });
    return copy;
  }
  Timestamp as_of() const { return view->Now()->as_of; }
  // The values that a partition still holds.
  std::vector<std::string> Read(const Partition& partition) const {
    std::vector<std::string> values;
    Must(ReadToEnd(*log, {{partition}}, [&](const Batch& batch) {
      for (const Record& record : batch.records) values.emplace_back(record.value);
      return absl::OkStatus();
    }));
    return values;
  }

  PipelineOptions options;
  TrainOptions train;
  Timestamp wall = kNow;
  const std::unique_ptr<Log> log = OpenMemoryLog();
  std::unique_ptr<View> view;

 private:
  const int partitions_;
  int days_ = 0;
  std::unique_ptr<Writer> writer_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

inline SynthOptions SmallShop(int days = 200) { return {.customers = 400, .start = k2011, .days = days}; }

}  // namespace segue
