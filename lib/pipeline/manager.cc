#include "pipeline/manager.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/status.h"
#include "model/model.h"
#include "pipeline/snapshots.h"

namespace segue {
namespace {

// An estimate of the orders and appointments behind a snapshot.
double Volume(const Snapshot& snapshot) {
  double sum = 0;
  for (const SnapshotRow& row : snapshot.rows) sum += row.now[kFrequency] + row.now[kNumAppointments];
  return snapshot.rows.empty() ? 0 : sum * snapshot.customers / snapshot.rows.size();
}

}  // namespace

Manager::Manager(PipelineOptions options, TrainOptions train)
    : options_(std::move(options)), train_(std::move(train)), topics_(options_.topics()) {}

std::vector<Partition> Manager::Assign(const Position& input, Timestamp /*wall*/) {
  memory_ = {};
  memory_.next_offset = std::max<int64_t>(input.offset, 0);
  if (input.offset <= 0) return {topics_.models()};
  return {topics_.models(), topics_.snapshots()};
}

absl::Status Manager::Restore(const Batch& batch) {
  const bool is_input = batch.partition == topics_.snapshots();
  for (const Record& record : batch.records) {
    if (is_input && record.offset >= memory_.next_offset) break;
    absl::StatusOr<wire::Stored> stored = ReadStored(batch.partition, record);
    if (!stored.ok() && (is_input || !absl::IsDataLoss(stored.status()))) return stored.status();
    // As in a scorer, a stray record among the models is no reason to stop.
    if (!stored.ok()) continue;
    if (is_input) Gather(*stored, record.offset);
    if (stored->has_manager()) memory_.state = stored->manager();
    if (v1::AuditEntry entry; stored->has_audit() && entry.ParseFromString(stored->audit()))
      memory_.command_ids.insert(entry.command().id());
    if (stored->has_trainer()) memory_.restored_trainer = stored->trainer();
    if (v1::Model model;
        stored->has_model() && model.ParseFromString(stored->model()) && Model::FromProto(model).ok()) {
      memory_.restored_models[model.version()] = model;
    }
  }
  return absl::OkStatus();
}

absl::Status Manager::FinishRestore() {
  if (memory_.trainer) return absl::OkStatus();
  memory_.trainer = std::make_unique<Trainer>(train_);
  std::vector<v1::Model> models;
  for (auto& [version, model] : std::exchange(memory_.restored_models, {})) models.push_back(std::move(model));
  memory_.has_model = !models.empty();
  if (!memory_.restored_trainer.empty()) {
    RETURN_IF_ERROR(memory_.trainer->Restore(std::exchange(memory_.restored_trainer, {}), std::move(models)));
  }
  for (const wire::ManagerState::SnapshotName& name : memory_.state.history()) {
    Gathering& gathering = memory_.ticks[name.tick()];
    ASSIGN_OR_RETURN(Snapshot snapshot, MergeParts(gathering.windows[name.end()], options_.sample));
    Remember(std::make_shared<Snapshot>(std::move(snapshot)), {name.tick(), gathering.first_offset});
  }
  memory_.ticks.erase(memory_.ticks.begin(), memory_.ticks.upper_bound(memory_.state.handled_tick()));
  return absl::OkStatus();
}

Manager::Gathering* Manager::Gather(wire::Stored& stored, int64_t offset) {
  if (!stored.has_part() && !stored.has_done()) return nullptr;
  const int64_t tick = stored.has_part() ? stored.part().tick() : stored.done().tick().sequence();
  Gathering& gathering = memory_.ticks.try_emplace(tick, Gathering{.first_offset = offset}).first->second;
  gathering.shards_done += stored.has_done();
  if (stored.has_part()) {
    wire::SnapshotPart& part = *stored.mutable_part();
    (part.current() ? gathering.current : gathering.windows[part.end()]).push_back(std::move(part));
  }
  return &gathering;
}

absl::Status Manager::Process(const Batch& batch, Timestamp /*wall*/, Output& output) {
  RETURN_IF_ERROR(FinishRestore());
  for (const Record& record : batch.records) {
    ASSIGN_OR_RETURN(wire::Stored stored, ReadStored(batch.partition, record));
    memory_.next_offset = record.offset + 1;
    if (stored.has_command()) RETURN_IF_ERROR(HandleCommand(stored.command(), nullptr, output));
    const Gathering* gathering = Gather(stored, record.offset);
    if (!gathering || gathering->shards_done < options_.shards) continue;
    RETURN_IF_ERROR(HandleTick(stored.done().tick(), *gathering, output));
    memory_.ticks.erase(stored.done().tick().sequence());
  }
  return absl::OkStatus();
}

absl::Status Manager::HandleTick(const wire::Tick& tick, const Gathering& gathering, Output& output) {
  memory_.state.set_handled_tick(tick.sequence());
  memory_.state.set_latest(tick.latest());
  memory_.state.set_settled_offset(tick.settled_offset());
  memory_.state_changed = true;

  bool closes = tick.purpose() == wire::Tick::PURPOSE_CLOSE;
  if (!closes && !gathering.windows.empty()) {
    ASSIGN_OR_RETURN(const Snapshot newest, MergeParts(gathering.windows.rbegin()->second, options_.sample));
    closes = tick.purpose() == wire::Tick::PURPOSE_REBUILD && ShouldStartOver(newest) && memory_.trainer->StartOver();
    memory_.history.clear();
    memory_.history_sources.clear();
  }
  for (const auto& [end, parts] : gathering.windows) {
    ASSIGN_OR_RETURN(Snapshot snapshot, MergeParts(parts, options_.sample));
    if (snapshot.rows.empty()) continue;
    Remember(std::make_shared<Snapshot>(std::move(snapshot)), {tick.sequence(), gathering.first_offset});
    if (closes) Publish(memory_.trainer->CloseWindow(memory_.history), output);
  }
  if (tick.purpose() == wire::Tick::PURPOSE_REFIT) {
    ASSIGN_OR_RETURN(const Snapshot current, MergeParts(gathering.current, options_.sample));
    RETURN_IF_ERROR(HandleCommand(tick.command(), &current, output));
  }
  if (tick.settled()) {
    wire::Deploy deploy;
    deploy.set_settled(true);
    deploy.set_settled_offset(tick.settled_offset());
    SendToShards(deploy, output);
  }
  return absl::OkStatus();
}

// The gate protects a model that knew most of the data. One that saw under half of it is better learned again.
bool Manager::ShouldStartOver(const Snapshot& rebuilt) const {
  const double known = memory_.history.empty() ? 0 : Volume(*memory_.history.back());
  return Volume(rebuilt) > (memory_.has_model ? 2 * known : known);
}

absl::Status Manager::HandleCommand(const std::string& command, const Snapshot* current, Output& output) {
  v1::Command parsed;
  if (!parsed.ParseFromString(command)) return absl::DataLossError("an operator's command is damaged");
  if (!parsed.id().empty() && !memory_.command_ids.insert(parsed.id()).second) return absl::OkStatus();
  Trainer& trainer = *memory_.trainer;
  if (current && command.empty() && memory_.has_model) {
    Publish(trainer.Refresh(*current), output);
    return absl::OkStatus();
  }
  Publish(current ? trainer.Refit(memory_.history, *current, parsed) : trainer.Apply(parsed, memory_.state.latest()),
          output);
  return absl::OkStatus();
}

void Manager::Remember(std::shared_ptr<const Snapshot> snapshot, Source source) {
  memory_.history.push_back(std::move(snapshot));
  memory_.history_sources.push_back(source);
  if (memory_.history.size() <= train_.history_windows) return;
  memory_.history.erase(memory_.history.begin());
  memory_.history_sources.erase(memory_.history_sources.begin());
}

void Manager::Publish(const Trainer::Step& step, Output& output) {
  memory_.state_changed = memory_.trainer_changed = true;
  // Each gets a key of its own, so that compaction keeps them all and drops only superseded state.
  const auto keep = [&](const char* kind, wire::Stored stored) {
    memory_.state.set_published(memory_.state.published() + 1);
    output.messages.push_back(
        StoredMessage(topics_.models(), std::move(stored), fmt::format("{}/{}", kind, memory_.state.published())));
  };
  wire::Stored stored;
  for (const v1::Model& model : step.deployed) {
    stored.set_model(model.SerializeAsString());
    keep("model", stored);
    memory_.has_model = true;
    memory_.model_for_shards = stored.model();
  }
  for (const v1::Verdict& verdict : step.verdicts) {
    spdlog::info("{}: {}", FormatTime(verdict.as_of_ms()), verdict.sentence());
    stored.set_verdict(verdict.SerializeAsString());
    keep("verdict", stored);
  }
  for (const v1::AuditEntry& entry : step.audit) {
    stored.set_audit(entry.SerializeAsString());
    keep("audit", stored);
  }
}

// Shards need only the last of the models deployed since they were last written to.
void Manager::SendToShards(wire::Deploy deploy, Output& output) {
  deploy.set_model(std::exchange(memory_.model_for_shards, {}));
  wire::Stored stored;
  *stored.mutable_deploy() = std::move(deploy);
  for (int shard = 0; shard < options_.shards; ++shard)
    output.messages.push_back(StoredMessage(topics_.routed(shard), stored));
}

absl::Status Manager::Flush(Timestamp /*wall*/, Output& output) {
  RETURN_IF_ERROR(FinishRestore());
  if (!std::exchange(memory_.state_changed, false)) return absl::OkStatus();
  if (!memory_.model_for_shards.empty()) SendToShards({}, output);
  wire::Stored stored;
  if (std::exchange(memory_.trainer_changed, false)) {
    stored.set_trainer(memory_.trainer->Save());
    output.messages.push_back(StoredMessage(topics_.models(), stored, "trainer"));
  }
  int64_t needed_from = memory_.next_offset;
  for (const auto& [tick, gathering] : memory_.ticks) needed_from = std::min(needed_from, gathering.first_offset);
  memory_.state.clear_history();
  for (size_t i = 0; i < memory_.history.size(); ++i) {
    wire::ManagerState::SnapshotName& name = *memory_.state.add_history();
    name.set_tick(memory_.history_sources[i].tick);
    name.set_end(memory_.history[i]->end);
    needed_from = std::min(needed_from, memory_.history_sources[i].first_offset);
  }
  *stored.mutable_manager() = memory_.state;
  output.messages.push_back(StoredMessage(topics_.models(), stored, "manager"));
  output.trims.push_back({topics_.snapshots(), needed_from});
  return absl::OkStatus();
}

}  // namespace segue
