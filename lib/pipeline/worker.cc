#include "pipeline/worker.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/status.h"
#include "store/catch_up.h"

namespace segue {

Worker::Worker(Log& log, std::function<std::unique_ptr<Stage>()> make_stage, Options options)
    : log_(log), make_stage_(std::move(make_stage)), options_(std::move(options)) {}

absl::StatusOr<Worker::Progress> Worker::Step(Duration timeout) {
  absl::StatusOr<Progress> progress = TryStep(timeout);
  if (!progress.ok()) {
    member_.reset();
    stage_.reset();
    held_.clear();
    uncommitted_ = more_work_ = false;
  }
  return progress;
}

absl::StatusOr<Worker::Progress> Worker::TryStep(Duration timeout) {
  if (!stage_) {
    stage_ = make_stage_();
    ASSIGN_OR_RETURN(member_, log_.Join(stage_->Group(), stage_->Inputs()));
  }
  ASSIGN_OR_RETURN(const Member::Polled polled, member_->Poll(more_work_ ? 0 : timeout));
  RETURN_IF_ERROR(Rebalance(polled));
  Progress progress{.began = std::chrono::steady_clock::now(),
                    .busy = !polled.assigned.empty() || !polled.batches.empty()};
  more_work_ = false;
  if (held_.empty()) return progress;

  const Timestamp wall = options_.wall();
  Output output;
  for (const Batch& batch : polled.batches) {
    RETURN_IF_ERROR(stage_->Process(batch, wall, output));
    held_[batch.partition] = {batch.next_offset, true};
    progress.records += batch.records.size();
  }
  for (const std::string& topic : stage_->WantsEnds(wall)) {
    // An outage only delays the stage's view of its sources.
    if (const auto ends = log_.Offsets(topic); ends.ok()) stage_->ObserveEnds(topic, *ends);
  }
  RETURN_IF_ERROR(stage_->Flush(wall, output));

  progress.events = output.events;
  more_work_ = output.more_work;
  uncommitted_ |= progress.records > 0;
  progress.committed = !output.messages.empty() || (uncommitted_ && !output.can_wait);
  progress.busy |= progress.committed || more_work_;
  if (progress.committed) RETURN_IF_ERROR(Commit(std::move(output)));
  TrimWhatIsDue();
  return progress;
}

absl::Status Worker::Rebalance(const Member::Polled& polled) {
  for (const Partition& partition : polled.revoked) {
    stage_->Revoke(partition);
    held_.erase(partition);
  }
  std::vector<Position> state;
  for (const Position& position : polled.assigned) {
    held_[position.partition] = {position.offset};
    // The last owner may have stopped before it could trim.
    if (stage_->TrimsInput(position.partition)) trims_[position.partition].push_back({position.offset, kNever});
    for (Partition& partition : stage_->Assign(position, options_.wall())) state.push_back({std::move(partition)});
  }
  const auto restore = [&](const Batch& batch) {
    if (options_.stopping()) return absl::CancelledError("stopping");
    return batch.records.empty() ? absl::OkStatus() : stage_->Restore(batch);
  };
  return ReadToEnd(log_, state, restore, stage_->RestoresSideBySide());
}

absl::Status Worker::Commit(Output output) {
  // Every held partition is named, moved or not: output made by time alone must be fenced too.
  std::vector<Position> positions;
  for (auto& [partition, held] : held_) {
    if (held.next_offset != kLogStart) positions.push_back({partition, held.next_offset, stage_->Note(partition)});
    if (std::exchange(held.moved, false) && stage_->TrimsInput(partition))
      output.trims.push_back({partition, held.next_offset});
  }
  // Only Segue's own inputs yield output before their first record, and those start at zero.
  if (positions.empty()) positions.push_back({held_.begin()->first, 0});
  ASSIGN_OR_RETURN(const std::vector<int64_t> offsets, member_->Commit(std::move(output.messages), positions));
  uncommitted_ = false;
  stage_->Committed(offsets);
  const Timestamp wall = options_.wall();
  for (const Output::Trim& trim : output.trims) {
    trims_[trim.partition].push_back({trim.message < 0 ? trim.offset : offsets[trim.message], wall + trim.delay});
  }
  return absl::OkStatus();
}

void Worker::TrimWhatIsDue() {
  const Timestamp wall = options_.wall();
  if (wall - last_trim_ < options_.trim_interval) return;
  last_trim_ = wall;
  for (auto& [partition, trims] : trims_) {
    int64_t offset = 0;
    for (const DueTrim& trim : trims) offset = std::max(offset, trim.due <= wall ? trim.offset : 0);
    if (offset == 0) continue;
    const absl::Status status = log_.Trim(partition, offset);
    if (!status.ok()) spdlog::warn("cannot trim {}, which keeps growing: {}", partition.topic, status.ToString());
    // After a failure the latest trim stays, to be tried again.
    std::erase_if(trims, [&](const DueTrim& trim) { return trim.offset < offset + status.ok(); });
    if (!status.ok()) return;
  }
}

}  // namespace segue
