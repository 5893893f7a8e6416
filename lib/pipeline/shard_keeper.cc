#include "pipeline/shard_keeper.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/status.h"
#include "pipeline/rejects.h"
#include "pipeline/snapshots.h"
#include "store/event_pack.h"

namespace segue {
namespace {

// Reading one more record costs a restore about as much as reading this many more bytes.
constexpr size_t kRecordCostBytes = 2000;
constexpr size_t kLeastWorthTrimming = 4'000'000;
// Customers restated in one commit: fewer while there are events to keep waiting.
constexpr size_t kQuietSlice = 1000;
constexpr size_t kBusySlice = 150;

}  // namespace

ShardKeeper::ShardKeeper(const PipelineOptions& options, int index)
    : options_(options),
      topics_(options.topics()),
      index_(index),
      shard_(options),
      announcer_(options, index, shard_, state_) {
  state_.set_latest(kNever);
  state_.set_clock(kNever);
  state_.set_folded_before(kNever);
}

absl::Status ShardKeeper::Restore(const Batch& batch) {
  for (const Record& record : batch.records) {
    ASSIGN_OR_RETURN(const wire::Stored stored, ReadStored(batch.partition, record));
    const wire::Journal& journal = stored.journal();
    RETURN_IF_ERROR(shard_.Replay(journal.operations()));
    if (!journal.model().empty()) RETURN_IF_ERROR(announcer_.SetModel(journal.model()));
    if (journal.has_state()) state_ = journal.state();
    if (journal.begins_checkpoint()) restored_checkpoint_start_ = record.offset;
    if (journal.ends_checkpoint()) trim_before_ = restored_checkpoint_start_;
    Account(journal);
  }
  // The last owner may have stopped before it could trim.
  state_changed_ = trim_before_ > 0;
  return absl::OkStatus();
}

absl::Status ShardKeeper::Process(const Batch& batch, Timestamp wall, Output& output) {
  for (const Record& record : batch.records) {
    ASSIGN_OR_RETURN(const wire::Stored stored, ReadStored(batch.partition, record));
    state_changed_ = true;
    if (stored.has_events()) RETURN_IF_ERROR(ApplyPack(stored.events(), record.offset, wall, output));
    if (stored.has_tick()) ApplyTick(stored.tick(), output);
    if (stored.deploy().settled()) announcer_.Settled(stored.deploy().settled_offset());
    if (stored.deploy().model().empty()) continue;
    const absl::Status status = announcer_.SetModel(stored.deploy().model());
    if (!status.ok()) spdlog::error("changes stay under the last good model: {}", status.ToString());
    model_changed_ |= status.ok();
  }
  return absl::OkStatus();
}

absl::Status ShardKeeper::ApplyPack(const wire::EventPack& pack, int64_t offset, Timestamp wall, Output& output) {
  RETURN_IF_ERROR(UnpackEvents(pack.packed(), events_));
  last_events_wall_ = wall;
  state_.set_latest(std::max(state_.latest(), pack.latest()));
  const Shard::Effects effects = shard_.Apply(events_, state_.folded_before());
  output.events += std::ssize(events_);
  state_.set_applied(state_.applied() + effects.applied);
  state_.set_duplicates(state_.duplicates() + effects.duplicates);
  state_.set_blocked(state_.blocked() + effects.blocked);
  state_.set_expired(state_.expired() + static_cast<int64_t>(effects.expired.size()));
  if (pack.history() && effects.applied > 0) announcer_.HistoryArrived();
  for (const Event& event : effects.expired) {
    const std::string reason =
        fmt::format("expired: facts before {} are folded into totals, so this may be a duplicate",
                    FormatTime(state_.folded_before()));
    output.messages.push_back({topics_.rejects(), "", MakeReject(reason, topics_.routed(index_), offset, event, wall)});
  }
  for (const auto& [customer_id, announced] : effects.erased) {
    announcer_.Erased(customer_id, announced, output);
    if (state_.erased_at() == 0) state_.set_erased_at(wall);
    if (checkpoint_ && checkpoint_->next_erased_at == 0) checkpoint_->next_erased_at = wall;
  }
  return absl::OkStatus();
}

void ShardKeeper::ApplyTick(const wire::Tick& tick, Output& output) {
  state_.set_latest(std::max(state_.latest(), tick.latest()));
  state_.set_clock(tick.clock());
  state_.set_tick(tick.sequence());
  if (tick.purpose() == wire::Tick::PURPOSE_UNSPECIFIED && !tick.settled()) return;
  const auto send_sample = [&](Timestamp start, AsOf end, bool current) {
    for (wire::SnapshotPart& part : SampleShard(shard_, start, end, options_)) {
      part.set_tick(tick.sequence());
      part.set_current(current);
      wire::Stored stored;
      *stored.mutable_part() = std::move(part);
      output.messages.push_back(StoredMessage(topics_.snapshots(), std::move(stored)));
    }
  };
  const Calendar& calendar = options_.calendar;
  for (const int64_t window : tick.windows()) {
    send_sample(calendar.WindowStart(window), AsOf::Before(calendar.WindowEnd(window)), false);
  }
  if (tick.purpose() == wire::Tick::PURPOSE_REFIT)
    send_sample(tick.latest() - options_.window, AsOf::Through(tick.latest()), true);
  wire::Stored stored;
  stored.mutable_done()->set_shard(index_);
  *stored.mutable_done()->mutable_tick() = tick;
  output.messages.push_back(StoredMessage(topics_.snapshots(), std::move(stored)));
}

void ShardKeeper::Flush(Timestamp wall, Output& output) {
  state_changed_ |= announcer_.Advance(wall, output);
  if (checkpoint_ || CheckpointIsDue(wall)) {
    WriteJournal({}, false, output);
    ContinueCheckpoint(wall - last_events_wall_ < kSecond ? kBusySlice : kQuietSlice, output);
  }
  if (!state_changed_ && shard_.journal().empty()) return;
  wire::Journal last;
  *last.mutable_state() = state_;
  if (std::exchange(model_changed_, false)) last.set_model(announcer_.SerialisedModel());
  WriteJournal(std::move(last), true, output);
  if (trim_before_ > 0)
    output.trims.push_back(
        {.partition = topics_.ledgers(index_), .offset = std::exchange(trim_before_, 0), .delay = options_.trim_delay});
  state_changed_ = false;
}

// Folds in steps, so that the ledgers are not rewritten each time the clock moves.
Timestamp ShardKeeper::Horizon() const {
  if (options_.fact_retention == 0 || state_.clock() == kNever || state_.announcing().loading()) return kNever;
  const Timestamp horizon = FloorTo(state_.clock() - options_.fact_retention, 30 * kDay);
  return horizon > state_.folded_before() ? horizon : kNever;
}

bool ShardKeeper::CheckpointIsDue(Timestamp wall) const {
  const size_t worthwhile = std::max(kLeastWorthTrimming, checkpoint_bytes_);
  const bool quiet = wall - last_events_wall_ >= options_.clock.idle_after;
  return later_records_ * kRecordCostBytes > std::max(worthwhile, later_bytes_) ||
         (quiet && later_bytes_ > worthwhile) ||
         (state_.erased_at() != 0 && wall - state_.erased_at() >= options_.privacy.purge_after) || Horizon() != kNever;
}

void ShardKeeper::ContinueCheckpoint(size_t slice, Output& output) {
  CustomerTable<Shard::Customer>& customers = shard_.customers();
  state_changed_ = output.more_work = true;
  if (!checkpoint_) {
    checkpoint_ = {
        .end = customers.positions(), .horizon = Horizon(), .first_message = static_cast<int>(output.messages.size())};
    state_.set_folded_before(std::max(state_.folded_before(), checkpoint_->horizon));
    wire::Journal first;
    first.set_begins_checkpoint(true);
    first.set_model(announcer_.SerialisedModel());
    WriteJournal(std::move(first), true, output);
    shard_.RestateTombstones();
    return;
  }
  for (const size_t end = std::min(checkpoint_->end, checkpoint_->next + slice); checkpoint_->next < end;
       ++checkpoint_->next) {
    Shard::Customer& customer = customers[checkpoint_->next];
    if (!customer.id.view().empty()) shard_.Restate(customer, checkpoint_->horizon);
  }
  wire::Journal shape;
  shape.set_in_checkpoint(true);
  shape.set_restates(checkpoint_->horizon == kNever);
  shape.set_ends_checkpoint(checkpoint_->next == checkpoint_->end);
  WriteJournal(shape, true, output);
  if (!shape.ends_checkpoint()) return;
  trim_before_ = checkpoint_->first_offset;
  state_.set_erased_at(checkpoint_->next_erased_at);
  checkpoint_.reset();
}

void ShardKeeper::Committed(const std::vector<int64_t>& offsets) {
  if (checkpoint_ && checkpoint_->first_message >= 0)
    checkpoint_->first_offset = offsets[std::exchange(checkpoint_->first_message, -1)];
}

void ShardKeeper::WriteJournal(wire::Journal last, bool always, Output& output) {
  std::vector<std::string> records = shard_.journal().Take();
  if (records.empty() && always) records.emplace_back();
  for (std::string& operations : records) {
    wire::Stored stored;
    wire::Journal& journal = *stored.mutable_journal();
    if (&operations == &records.back()) {
      journal.Swap(&last);
    } else {
      journal.set_in_checkpoint(last.in_checkpoint());
      journal.set_restates(last.restates());
    }
    journal.set_operations(std::move(operations));
    Account(journal);
    output.messages.push_back(StoredMessage(topics_.ledgers(index_), std::move(stored)));
  }
}

void ShardKeeper::Account(const wire::Journal& journal) {
  if (journal.begins_checkpoint()) checkpoint_bytes_ = later_bytes_ = later_records_ = 0;
  (journal.in_checkpoint() ? checkpoint_bytes_ : later_bytes_) += journal.operations().size();
  later_records_ += checkpoint_ ? 0 : 1;
}

}  // namespace segue
