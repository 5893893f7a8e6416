#include "replay/replay.h"

#include <algorithm>

#include "base/status.h"
#include "log/memory_log.h"
#include "pipeline/deployment.h"
#include "pipeline/fold.h"
#include "pipeline/ingest.h"
#include "pipeline/stages.h"

namespace segue {

Replay::Replay(PipelineOptions options) : options_(std::move(options)), log_(OpenMemoryLog()) {}

absl::StatusOr<std::unique_ptr<Replay>> Replay::Run(std::span<const Event> events, PipelineOptions options,
                                                    const TrainOptions& train,
                                                    const std::function<void(double)>& progress) {
  options.changes.enabled = false;
  options.fact_retention = 0;  // a backtest looks back at every window
  std::unique_ptr<Replay> replay(new Replay(std::move(options)));
  Log& log = *replay->log_;
  const Topics topics = replay->options_.topics();
  RETURN_IF_ERROR(OpenDeployment(log, replay->options_, {.topics = {}}));
  ASSIGN_OR_RETURN(replay->writer_, log.OpenWriter());
  ASSIGN_OR_RETURN(replay->reader_, log.OpenReader({{topics.models()}, {topics.clock()}}));
  ASSIGN_OR_RETURN(std::vector<StageMaker> stages, ConsumerStages(log, replay->options_, {.topics = {}}, false));
  stages.push_back(ManagerStage(replay->options_, train));
  for (const StageMaker& stage : stages) {
    replay->workers_.push_back(std::make_unique<Worker>(
        log, stage.make, Worker::Options{.wall = [&wall = replay->wall_] { return wall; }, .trim_interval = 0}));
  }

  RETURN_IF_ERROR(ForEachPack(events, [&](std::string packed, size_t packed_events) {
    if (progress) progress(static_cast<double>(packed_events) / events.size());
    return replay->Feed(PackMessage(topics, std::move(packed)));
  }));
  RETURN_IF_ERROR(replay->Feed(EndMarkMessage(topics)));
  return replay;
}

absl::Status Replay::Describe() { return Feed(CommandMessage(options_.topics(), "", true)); }

absl::Status Replay::Feed(Message message) {
  std::vector<Message> messages;
  messages.push_back(std::move(message));
  RETURN_IF_ERROR(writer_->Append(std::move(messages), 0).status());
  return RunUntilQuiet();
}

absl::Status Replay::RunUntilQuiet() {
  for (bool busy = true; std::exchange(busy, false);) {
    for (const auto& worker : workers_) {
      ASSIGN_OR_RETURN(const Worker::Progress progress, worker->Step(0));
      busy |= progress.busy;
    }
    ASSIGN_OR_RETURN(const std::vector<Batch> batches, reader_->Poll(0));
    for (const Batch& batch : batches) {
      busy = true;
      for (const Record& record : batch.records) {
        if (batch.partition == options_.topics().models()) {
          RETURN_IF_ERROR(chronicle_.Read(batch.partition, record));
        } else {
          ASSIGN_OR_RETURN(const wire::Stored stored, ReadStored(batch.partition, record));
          clock_ = stored.clock();
        }
      }
    }
  }
  return absl::OkStatus();
}

std::vector<Replay::Customer> Replay::Customers() const {
  std::vector<Customer> customers;
  for (const auto& worker : workers_) {
    const auto* fold = dynamic_cast<const Fold*>(worker->stage());
    if (!fold) continue;
    for (const auto& [index, keeper] : fold->shards()) {
      for (const Shard::Customer& customer : keeper->shard().customers().positions()) {
        if (!customer.ledger.empty()) customers.push_back({customer.id.view(), &customer.ledger});
      }
    }
  }
  std::ranges::sort(customers, {}, &Customer::id);
  return customers;
}

}  // namespace segue
