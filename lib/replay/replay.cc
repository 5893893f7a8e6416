#include "replay/replay.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/status.h"
#include "log/memory_log.h"
#include "pipeline/deployment.h"
#include "pipeline/fold.h"
#include "pipeline/ingest.h"
#include "pipeline/router.h"
#include "pipeline/stages.h"
#include "replay/free_runner.h"

namespace segue {

constexpr size_t kEventsInRound = 20'000;
// Records of snapshots, for each shard, that may wait for the manager. Any more, and the folds would take the cores
// from it now, only to leave them idle at the end.
constexpr int64_t kMostAhead = 8;

Replay::Replay(PipelineOptions options) : options_(std::move(options)), log_(OpenMemoryLog()) {}

absl::StatusOr<std::unique_ptr<Replay>> Replay::Run(std::span<const Event> events, PipelineOptions options,
                                                    const TrainOptions& train,
                                                    const std::function<void(double)>& progress, bool distinct) {
  options.changes.enabled = false;
  // A replay cannot wait for the last hours of an export whose bare times are ahead of UTC.
  const Duration ahead = std::exchange(options.clock.max_future, 0);
  options.fact_retention = 0;                        // a backtest looks back at every window
  options.shards = static_cast<int>(ThreadCount());  // results do not depend on it, and each has a fixed cost
  std::unique_ptr<Replay> replay(new Replay(std::move(options)));
  replay->wall_ += ahead;
  Log& log = *replay->log_;
  const Topics topics = replay->options_.topics();
  RETURN_IF_ERROR(OpenDeployment(log, replay->options_, {.topics = {}}));
  ASSIGN_OR_RETURN(replay->writer_, log.OpenWriter());
  ASSIGN_OR_RETURN(replay->reader_, log.OpenReader({{topics.models()}, {topics.clock()}}));
  ASSIGN_OR_RETURN(std::vector<StageMaker> stages, ConsumerStages(log, replay->options_, {.topics = {}}, false));
  stages.push_back(ManagerStage(replay->options_, train));
  for (const StageMaker& stage : stages) {
    const int copies = stage.name == "fold" ? replay->options_.shards : 1;
    for (int copy = 0; copy < copies; ++copy) {
      replay->workers_.push_back(std::make_unique<Worker>(
          log, stage.make, Worker::Options{.wall = [&wall = replay->wall_] { return wall; }, .trim_interval = 0}));
    }
  }
  replay->crew_ = std::make_unique<Crew>(1 + replay->workers_.size());
  // The folds keep no journal, so they must have shared out the shards before the first event.
  RETURN_IF_ERROR(replay->RunUntilQuiet());

  for (Shard* shard : replay->Shards()) {
    if (distinct) shard->SkipDuplicateChecks();
  }
  RETURN_IF_ERROR(replay->Feed(events, progress));
  RETURN_IF_ERROR(replay->RunUntilQuiet());
  return replay;
}

// The manager is the slowest stage, so it leaves the rounds meanwhile, and never waits for the others.
absl::Status Replay::Feed(std::span<const Event> events, const std::function<void(double)>& progress) {
  const Topics topics = options_.topics();
  Worker& manager = *workers_.back();
  FreeRunner runner(manager);
  left_out_ = &manager;
  auto& router = dynamic_cast<Router&>(*workers_.front()->stage());
  for (size_t first = 0; first < events.size(); first += kEventsInRound) {
    if (progress) progress(static_cast<double>(first) / events.size());
    router.Lend(events.subspan(first, std::min(kEventsInRound, events.size() - first)));
    unsent_.push_back(PackMessage(topics, ""));
    ASSIGN_OR_RETURN(const std::vector<OffsetRange> snapshots, log_->Offsets(topics.snapshots().topic));
    RETURN_IF_ERROR(runner.AwaitRecords(snapshots[0].end - kMostAhead * options_.shards));
    RETURN_IF_ERROR(Round());
  }
  unsent_.push_back(EndMarkMessage(topics));
  RETURN_IF_ERROR(RunUntilQuiet());
  ListCustomers();
  left_out_ = nullptr;
  return runner.Stop();
}

absl::Status Replay::Describe() {
  unsent_.push_back(CommandMessage(options_.topics(), "", true));
  return RunUntilQuiet();
}

// The stages run at once, as they do in the services. Rounds keep one from piling up output for a slower one.
absl::Status Replay::Round() {
  return crew_->Round([this](size_t hand) {
    if (hand == 0) return SendAndRead();
    Worker& worker = *workers_[hand - 1];
    if (&worker == left_out_) return absl::OkStatus();
    absl::StatusOr<Worker::Progress> step = worker.Step(0);
    for (; step.ok() && step->busy; step = worker.Step(0)) busy_ = true;
    return step.status();
  });
}

absl::Status Replay::RunUntilQuiet() {
  for (busy_ = true; busy_.exchange(false);) RETURN_IF_ERROR(Round());
  return absl::OkStatus();
}

absl::Status Replay::SendAndRead() {
  if (!unsent_.empty()) {
    busy_ = true;
    RETURN_IF_ERROR(writer_->Append(std::exchange(unsent_, {}), kHour).status());
  }
  ASSIGN_OR_RETURN(const std::vector<Batch> batches, reader_->Poll(0));
  for (const Batch& batch : batches) {
    busy_ = true;
    for (const Record& record : batch.records) {
      if (batch.partition == options_.topics().models()) {
        RETURN_IF_ERROR(chronicle_.Read(batch.partition, record));
      } else {
        ASSIGN_OR_RETURN(const wire::Stored stored, ReadStored(batch.partition, record));
        clock_ = stored.clock();
      }
    }
  }
  return absl::OkStatus();
}

std::vector<Shard*> Replay::Shards() const {
  std::vector<Shard*> shards;
  for (const auto& worker : workers_) {
    const auto* fold = worker.get() == left_out_ ? nullptr : dynamic_cast<const Fold*>(worker->stage());
    if (!fold) continue;
    for (const auto& [index, keeper] : fold->shards()) shards.push_back(&keeper->shard());
  }
  return shards;
}

void Replay::ListCustomers() {
  // With the first bytes of each id at hand, sorting seldom has to fetch the ids.
  std::vector<std::pair<std::array<uint64_t, 2>, Customer>> keyed;
  for (const Shard* shard : Shards()) {
    const CustomerTable<Shard::Customer>& customers = shard->customers();
    for (uint32_t position = 0; position < customers.positions(); ++position) {
      const Shard::Customer& customer = customers[position];
      if (customer.ledger.empty()) continue;
      const std::string_view id = customer.id.view();
      auto& key = keyed.emplace_back(std::array<uint64_t, 2>{}, Customer{id, &customer.ledger}).first;
      for (size_t i = 0; i < std::min(id.size(), sizeof key); ++i)
        key[i / 8] |= uint64_t{static_cast<uint8_t>(id[i])} << (56 - i % 8 * 8);
    }
  }
  std::ranges::sort(keyed, {},
                    [](const auto& entry) { return std::tie(entry.first[0], entry.first[1], entry.second.id); });
  customers_.reserve(keyed.size());
  for (const auto& [key, customer] : keyed) customers_.push_back(customer);
}

}  // namespace segue
