#include "view/view.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>

#include "base/status.h"

namespace segue {

bool View::State::HasSettled(int64_t offset) const {
  return chronicle.manager.settled_offset() >= offset &&
         std::ranges::all_of(shards, [&](const wire::ShardState& shard) { return shard.settled_offset() >= offset; });
}

View::View(Log& log, PipelineOptions options)
    : log_(log), options_(std::move(options)), topics_(options_.topics()), ledgers_(options_) {
  wire::ShardState blank;
  blank.set_latest(kNever);
  blank.set_clock(kNever);
  state_.shards.assign(options_.shards, blank);
  state_.ledger_offsets.assign(options_.shards, 0);
  unpublished_shards_.resize(options_.shards);
}

absl::Status View::StartReading() {
  std::vector<Position> from = {{topics_.models()}, {topics_.clock()}};
  for (int shard = 0; shard < options_.shards; ++shard) from.push_back({topics_.ledgers(shard)});
  // From where the ledgers start now: after a trim, kLogStart could land on a checkpoint that is then skipped as a
  // repeat.
  ASSIGN_OR_RETURN(const std::vector<OffsetRange> ledgers, log_.Offsets(topics_.ledgers().topic));
  for (Position& position : from) {
    if (position.partition.topic == topics_.ledgers().topic)
      position.offset = ledgers.at(position.partition.index).start;
  }
  ASSIGN_OR_RETURN(catching_up_, CatchUp::ToEnds(log_, from));
  ASSIGN_OR_RETURN(reader_, log_.OpenReader(from));
  replacement_ = std::make_unique<LedgerView>(options_);
  skips_restatements_.assign(options_.shards, false);
  return absl::OkStatus();
}

absl::StatusOr<bool> View::Follow(Duration timeout) {
  if (!reader_) RETURN_IF_ERROR(StartReading());
  const bool just_caught_up = catching_up_ && catching_up_->done();
  const absl::StatusOr<std::vector<Batch>> batches = just_caught_up ? std::vector<Batch>() : reader_->Poll(timeout);
  if (absl::Status status = batches.ok() ? ReadAll(*batches) : batches.status(); !status.ok()) {
    reader_.reset();
    return status;
  }
  if (just_caught_up) {
    ledgers_.Adopt(*replacement_);
    replacement_.reset();
    catching_up_.reset();
  }
  const bool news = just_caught_up || !batches->empty();
  if (news && !catching_up_) RETURN_IF_ERROR(Publish());
  return news;
}

absl::Status View::ReadAll(const std::vector<Batch>& batches) {
  const auto read_ledgers = [this, topic = topics_.ledgers().topic](const Batch& batch) {
    return batch.partition.topic == topic ? ReadLedgers(batch) : absl::OkStatus();
  };
  // Once there are callers, the other cores are theirs.
  const bool starting = !ready_ && catching_up_;
  if (starting) RETURN_IF_ERROR(catching_up_->VisitSideBySide(batches, read_ledgers));
  for (const Batch& batch : batches) {
    if (!starting) RETURN_IF_ERROR(read_ledgers(batch));
    RETURN_IF_ERROR(Read(batch));
  }
  return absl::OkStatus();
}

absl::Status View::Read(const Batch& batch) {
  if (batch.partition.topic == topics_.ledgers().topic) {
    for (const std::string& customer_id : std::exchange(unpublished_shards_[batch.partition.index].erased, {})) {
      for (const auto& listener : erasure_listeners_) listener(customer_id);
    }
  } else if (batch.partition == topics_.models()) {
    unpublished_models_.push_back(batch);
  } else if (!batch.records.empty()) {
    ASSIGN_OR_RETURN(const wire::Stored stored, ReadStored(batch.partition, batch.records.back()));
    const int64_t tick = stored.clock().last_tick().sequence();
    if (!unconfirmed_ticks_.empty() && unconfirmed_ticks_.back().first == tick) unconfirmed_ticks_.pop_back();
    unconfirmed_ticks_.emplace_back(tick, stored.clock().written_at());
    const std::lock_guard lock(state_mutex_);
    state_.clock = stored.clock();
  }
  if (catching_up_) catching_up_->Passed(batch.partition, batch.next_offset);
  return absl::OkStatus();
}

absl::Status View::ReadLedgers(const Batch& batch) {
  const int shard = batch.partition.index;
  ShardNews& news = unpublished_shards_[shard];
  for (const Record& record : batch.records) {
    ASSIGN_OR_RETURN(const wire::Stored stored, ReadStored(batch.partition, record));
    const wire::Journal& journal = stored.journal();
    if (journal.begins_checkpoint()) skips_restatements_[shard] = !catching_up_;
    if (!journal.restates() || !skips_restatements_[shard]) {
      RETURN_IF_ERROR((replacement_ ? *replacement_ : ledgers_).Apply(shard, journal.operations(), news.erased));
    }
    if (journal.has_state()) news.state = journal.state();
  }
  news.next_offset = batch.next_offset;
  return absl::OkStatus();
}

// The as-of time moves only after the facts up to it are in place, and waiters wake only after both.
absl::Status View::Publish() {
  const std::lock_guard lock(state_mutex_);
  for (const Batch& batch : std::exchange(unpublished_models_, {})) {
    for (const Record& record : batch.records) {
      absl::Status status = state_.chronicle.Read(batch.partition, record);
      if (absl::IsFailedPrecondition(status) && !ready_) return status;
      if (status.ok()) continue;
      ++state_.bad_records;
      spdlog::error("keeping the last good model: {}", status.ToString());
    }
  }
  for (int shard = 0; shard < options_.shards; ++shard) {
    ShardNews news = std::exchange(unpublished_shards_[shard], {});
    if (news.state) state_.shards[shard] = std::move(*news.state);
    if (news.next_offset) state_.ledger_offsets[shard] = *news.next_offset;
  }
  const std::shared_ptr<const Moment> last = Now();
  Moment next = *last;
  next.model = state_.chronicle.current();
  next.as_of = std::ranges::max_element(state_.shards, {}, &wire::ShardState::latest)->latest();
  next.complete_through = std::ranges::min_element(state_.shards, {}, &wire::ShardState::clock)->clock();
  const int64_t tick = std::ranges::min_element(state_.shards, {}, &wire::ShardState::tick)->tick();
  for (; !unconfirmed_ticks_.empty() && unconfirmed_ticks_.front().first <= tick; unconfirmed_ticks_.pop_front()) {
    next.fresh_at = unconfirmed_ticks_.front().second;
  }
  const Duration step = AgeingStep(options_.calendar);
  const auto segmenter = [](const Moment& moment) {
    return moment.model ? moment.model->proto().segmenter_version() : 0;
  };
  if (segmenter(next) != segmenter(*last) || FloorTo(next.as_of, step) != FloorTo(last->as_of, step)) ++next.epoch;
  {
    const std::lock_guard moment_lock(moment_mutex_);
    moment_ = std::make_shared<Moment>(std::move(next));
  }
  ready_ = true;
  state_changed_.notify_all();
  return absl::OkStatus();
}

std::shared_ptr<const Moment> View::Now() const {
  const std::lock_guard lock(moment_mutex_);
  return moment_;
}

void View::Inspect(absl::FunctionRef<void(const State&)> inspect) const {
  const std::lock_guard lock(state_mutex_);
  inspect(state_);
}

bool View::WaitUntil(absl::FunctionRef<bool(const State&)> condition, Duration timeout) const {
  std::unique_lock lock(state_mutex_);
  return state_changed_.wait_for(lock, std::chrono::milliseconds(timeout), [&] { return condition(state_); });
}

}  // namespace segue
