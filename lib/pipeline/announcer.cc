#include "pipeline/announcer.h"

#include <fmt/format.h>

#include <map>

#include "base/json.h"
#include "base/status.h"
#include "pipeline/segment_of.h"
#include "segue/v1/model.pb.h"

namespace segue {
namespace {

// Keeps one commit short, so that live events are not kept waiting behind a sweep.
constexpr size_t kSweepSlice = 2000;
constexpr size_t kLookAhead = 4;  // customers

}  // namespace

Announcer::Announcer(const PipelineOptions& options, int shard_index, Shard& shard, wire::ShardState& state)
    : options_(options),
      changes_(options.topics().changes()),
      segments_(options.topics().segments(shard_index)),
      shard_(shard),
      state_(state) {}

absl::Status Announcer::SetModel(const std::string& serialised) {
  v1::Model proto;
  if (!proto.ParseFromString(serialised)) return absl::DataLossError("a model is damaged");
  ASSIGN_OR_RETURN(model_, Model::FromProto(std::move(proto)));
  sweep_.reset();
  return absl::OkStatus();
}

std::string Announcer::SerialisedModel() const { return model_ ? model_->proto().SerializeAsString() : ""; }

void Announcer::HistoryArrived() {
  state_.mutable_announcing()->set_saw_history(true);
  state_.mutable_announcing()->set_loading(true);
  const std::vector<uint32_t> changed = shard_.TakeChanged();
  if (state_.announcing().started() || sweep_) deferred_.insert(changed.begin(), changed.end());
}

void Announcer::Settled(int64_t offset) {
  state_.mutable_announcing()->set_loading(false);
  state_.mutable_announcing()->set_awaited_offset(offset);
  just_settled_ = true;
}

void Announcer::Erased(const std::string& customer_id, SegmentId announced, Output& output) {
  if (!options_.changes.enabled) return;
  Emit(customer_id, announced, kNoSegment, v1::Change::CAUSE_ERASURE, output);
  EmitCurrent(customer_id, kNoSegment, output);
}

bool Announcer::Advance(Timestamp wall, Output& output) {
  const wire::Announcing& announcing = *state_.mutable_announcing();
  const auto before = std::tuple(state_.settled_offset(), announcing.swept_version());
  // A load that has settled is caught up with, even if more history has come since.
  const bool catch_up = std::exchange(just_settled_, false) || !announcing.loading() ||
                        announcing.awaited_offset() > state_.settled_offset();
  std::vector<uint32_t> changed = shard_.TakeChanged();
  if (catch_up) {
    changed.insert(changed.end(), deferred_.begin(), deferred_.end());
    deferred_.clear();
  }
  bool sweeping = false;
  if (options_.changes.enabled && model_) {
    // The first sweep gives a segment to those whom it has yet to reach.
    const size_t reached = announcing.started() ? SIZE_MAX : sweep_ ? sweep_->next : 0;
    for (size_t i = 0; i < changed.size(); ++i) {
      if (i + 2 * kLookAhead < changed.size()) PrefetchObject(shard_.customers()[changed[i + 2 * kLookAhead]]);
      if (i + kLookAhead < changed.size()) shard_.customers()[changed[i + kLookAhead]].ledger.Prefetch();
      if (changed[i] < reached) Check(changed[i], v1::Change::CAUSE_EVENT, wall, output);
    }
    if (catch_up || sweep_) sweeping = ContinueSweep(wall, output);
    if (catch_up) AnnounceLongWaverers(wall, output);
  }
  output.more_work |= sweeping;
  if (!sweeping) state_.set_settled_offset(announcing.awaited_offset());
  return before != std::tuple(state_.settled_offset(), announcing.swept_version());
}

// Sweeps cover the wait in event time. This covers a clock that stands still.
void Announcer::AnnounceLongWaverers(Timestamp wall, Output& output) {
  if (wall - waverers_checked_ < std::min(kMinute, options_.changes.settle / 2)) return;
  waverers_checked_ = wall;
  std::map<uint32_t, v1::Change::Cause> due;
  for (const auto& [position, waverer] : waverers_) {
    if (wall - waverer.since_wall >= options_.changes.settle) due.emplace(position, waverer.cause);
  }
  for (const auto& [position, cause] : due) Check(position, cause, wall, output);
}

// Says whether there was anything to sweep.
bool Announcer::ContinueSweep(Timestamp wall, Output& output) {
  wire::Announcing& announcing = *state_.mutable_announcing();
  const Timestamp step = FloorTo(state_.latest(), AgeingStep(options_.calendar));
  const bool new_model = announcing.swept_version() != model_->version();
  if (!sweep_) {
    if (step == swept_step_ && !new_model) return false;
    sweep_ = {.step = step, .settled_offset = announcing.awaited_offset()};
  }
  const size_t customers = shard_.customers().positions();
  for (const size_t end = std::min(customers, sweep_->next + kSweepSlice); sweep_->next < end; ++sweep_->next) {
    if (sweep_->next + kLookAhead < end) shard_.customers()[sweep_->next + kLookAhead].ledger.Prefetch();
    Check(sweep_->next, new_model ? v1::Change::CAUSE_NEW_MODEL : v1::Change::CAUSE_SILENCE, wall, output);
  }
  if (sweep_->next < customers) return true;
  announcing.set_started(true);
  announcing.set_swept_version(model_->version());
  state_.set_settled_offset(std::max(state_.settled_offset(), sweep_->settled_offset));
  swept_step_ = sweep_->step;
  sweep_.reset();
  return true;
}

void Announcer::Check(uint32_t position, v1::Change::Cause cause, Timestamp wall, Output& output) {
  Shard::Customer& customer = shard_.customers()[position];
  const Model::Assignment now =
      SegmentOf(model_.get(), customer.ledger, AsOf::Through(state_.latest()), options_.calendar).assignment;
  const SegmentId from = customer.announced;
  // Only a customer who might step straight back waits, which rules out a first segment and a retired one.
  if (now.segment != from && from != kNoSegment && now.runner_up == from && now.margin < options_.changes.margin) {
    Waverer& waverer = waverers_[position];
    if (waverer.segment != now.segment) waverer = {now.segment, cause, state_.latest(), wall};
    if (std::max(state_.latest() - waverer.since, wall - waverer.since_wall) < options_.changes.settle) return;
  }
  if (const auto waited = waverers_.extract(position); waited && waited.mapped().segment == now.segment)
    cause = waited.mapped().cause;
  // Names and versions in the topic of current segments follow each model.
  if (now.segment != from || (cause == v1::Change::CAUSE_NEW_MODEL && from != kNoSegment)) {
    EmitCurrent(customer.id.view(), now.segment, output);
  }
  if (now.segment == from) return;
  shard_.Announce(customer, now.segment);
  const wire::Announcing& announcing = state_.announcing();
  if (!announcing.started() && announcing.saw_history()) return;
  Emit(customer.id.view(), from, now.segment, from == kNoSegment ? v1::Change::CAUSE_FIRST_SEEN : cause, output);
}

void Announcer::Emit(std::string_view customer_id, SegmentId from, SegmentId to, v1::Change::Cause cause,
                     Output& output) const {
  output.messages.push_back(
      {changes_, std::string(customer_id),
       fmt::format(R"({{"customer_id":{},"from_segment_id":{},"to_segment_id":{},"to_segment_name":{},"time":"{}",)"
                   R"("model_version":{},"cause":"{}"}})",
                   JsonString(customer_id), from, to, JsonString(model_ ? model_->NameOf(to) : ""),
                   FormatTime(std::max(state_.latest(), kEarliestTime)), model_ ? model_->version() : 0,
                   v1::Change::Cause_Name(cause))});
}

void Announcer::EmitCurrent(std::string_view customer_id, SegmentId segment, Output& output) const {
  if (!options_.changes.current_segments) return;
  Message& message = output.messages.emplace_back(Message{segments_, std::string(customer_id)});
  if (segment == kNoSegment) return;
  message.value = fmt::format(R"({{"customer_id":{},"segment_id":{},"segment_name":{},"model_version":{}}})",
                              JsonString(customer_id), segment, JsonString(model_->NameOf(segment)), model_->version());
}

}  // namespace segue
