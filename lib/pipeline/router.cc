#include "pipeline/router.h"

#include <algorithm>

#include "base/status.h"
#include "features/customer_table.h"
#include "pipeline/rejects.h"
#include "segue/v1/records.pb.h"
#include "store/privacy.h"

namespace segue {

Router::Router(PipelineOptions options, std::vector<std::string> input_topics, RecordDecoder decoder,
               HomeCurrency currency)
    : options_(std::move(options)),
      topics_(options_.topics()),
      input_topics_(std::move(input_topics)),
      decoder_(std::move(decoder)),
      currency_(std::move(currency)),
      packs_(options_.shards),
      pack_has_history_(options_.shards) {}

std::vector<std::string> Router::Inputs() const {
  std::vector<std::string> inputs = input_topics_;
  inputs.push_back(topics_.ingest().topic);
  return inputs;
}

std::vector<Partition> Router::Assign(const Position& input, Timestamp wall) {
  sources_.insert_or_assign(input.partition,
                            Source{.time = SourceTime(options_.window, input.note), .last_record_wall = wall});
  return {};
}

absl::Status Router::Process(const Batch& batch, Timestamp wall, Output& output) {
  Source& source = sources_.at(batch.partition);
  source.has_news = true;
  source.progress.set_next_offset(batch.next_offset);
  if (batch.records.empty()) return absl::OkStatus();
  source.progress.set_records(source.progress.records() + static_cast<int64_t>(batch.records.size()));
  if (wall - std::exchange(source.last_record_wall, wall) >= options_.clock.idle_after) {
    source.time.Pause(wall);
  }

  Pass pass{batch.partition, source, wall, output};
  if (batch.partition == topics_.ingest()) {
    for (const Record& record : batch.records) RETURN_IF_ERROR(RouteIngested(record, pass));
  } else {
    for (const Record& record : batch.records) RETURN_IF_ERROR(RouteRaw(record, pass));
  }
  return absl::OkStatus();
}

absl::Status Router::RouteRaw(const Record& record, Pass& pass) {
  // A tombstone follows a delete in a change stream. It is neither an event nor an erasure.
  if (record.tombstone) return absl::OkStatus();
  events_.clear();
  const absl::Status status = decoder_.Decode(pass.from.topic, record.key, record.value, events_);
  ASSIGN_OR_RETURN(const bool again, currency_.Correct(decoder_));
  if (again) return RouteRaw(record, pass);
  const auto future =
      std::ranges::find_if(events_, [&](const Event& e) { return IsTooFarAhead(e, pass.wall, options_.clock); });
  if (!status.ok() || future != events_.end()) {
    const std::string reason = status.ok() ? FutureReason(*future) : std::string(status.message());
    Reject(reason, MakeReject(reason, pass.from, record, pass.wall), pass);
  } else {
    for (const Event& event : events_) Route(event, pass);
  }
  return absl::OkStatus();
}

absl::Status Router::RouteIngested(const Record& record, Pass& pass) {
  absl::StatusOr<wire::Stored> stored = ReadStored(pass.from, record);
  if (absl::IsFailedPrecondition(stored.status())) return stored.status();
  wire::Progress& progress = pass.source.progress;
  progress.set_ends_with_mark(stored.ok() && stored->has_end());
  if (!stored.ok() || !UnpackEvents(stored->events().packed(), events_).ok()) {
    const std::string reason = "bad_pack: only `segue publish` and the Ingest RPC may write to " + pass.from.topic;
    Reject(reason, MakeReject(reason, pass.from, record, pass.wall), pass);
    return absl::OkStatus();
  }
  if (stored->has_end()) {
    progress.set_end_offset(record.offset + 1);
    pass.source.time.Pause(pass.wall);
  }
  if (v1::Reject reject; stored->has_reject() && reject.ParseFromString(stored->reject())) {
    Reject(reject.reason(), stored->reject(), pass);
  }
  std::span<const Event> events = events_;
  if (stored->has_events() && !lent_.empty()) {
    events = lent_.front();
    lent_.pop_front();
  }
  for (const Event& event : events) {
    if (IsTooFarAhead(event, pass.wall, options_.clock)) {
      const std::string reason = FutureReason(event);
      Reject(reason, MakeReject(reason, pass.from, record.offset, event, pass.wall), pass);
    } else {
      Route(event, pass);
    }
  }
  return absl::OkStatus();
}

void Router::Route(const Event& event, Pass& pass) {
  if (!options_.privacy.pseudonyms) return Pack(event, pass);
  // Exports show only pseudonyms, so an erasure may name one.
  if (event.kind == EventKind::kErase && event.customer_id.size() == kPseudonymLength) Pack(event, pass);
  const std::string pseudonym = options_.StoredId(event.customer_id);
  Event disguised = event;
  disguised.customer_id = pseudonym;
  Pack(disguised, pass);
}

void Router::Pack(const Event& event, Pass& pass) {
  const int shard = CustomerKey(event.customer_id).Shard(options_.shards);
  // Erasures and retractions say nothing about how far the customers' own doings have come.
  if (event.kind < EventKind::kErase && !event.has_only_a_slot()) {
    pass.source.time.Observe(event.time, pass.wall);
    if (event.time < pass.window_start || event.time >= pass.window_end) {
      const int64_t window = options_.calendar.WindowOf(event.time);
      pass.window_start = options_.calendar.WindowStart(window);
      pass.window_end = options_.calendar.WindowEnd(window);
      pass.window_events = &pass.source.window_events[window];
    }
    ++*pass.window_events;
    if (event.time > pass.wall - SourceTime::kPresent) {
      pass.source.progress.set_live(true);
    } else if (event.time < pass.wall - options_.clock.lateness) {
      pass.source.progress.set_history(true);
      pack_has_history_[shard] = true;
    }
  }
  packs_[shard].Add(event);
  if (packs_[shard].full()) SendPack(shard, pass.output);
}

void Router::Reject(std::string_view reason, std::string reject, Pass& pass) {
  ++(*pass.source.progress.mutable_rejects())[RejectCode(reason)];
  pass.output.messages.push_back({topics_.rejects(), "", std::move(reject)});
}

void Router::SendPack(int shard, Output& output) {
  wire::Stored stored;
  wire::EventPack& pack = *stored.mutable_events();
  pack.set_packed(packs_[shard].Take());
  pack.set_history(pack_has_history_[shard]);
  pack_has_history_[shard] = false;
  Timestamp latest = kNever;
  for (const auto& [partition, source] : sources_) latest = std::max(latest, source.time.latest());
  pack.set_latest(latest);
  output.messages.push_back(StoredMessage(topics_.routed(shard), std::move(stored)));
}

absl::Status Router::Flush(Timestamp wall, Output& output) {
  for (int shard = 0; shard < options_.shards; ++shard) {
    if (!packs_[shard].empty()) SendPack(shard, output);
  }
  for (auto& [partition, source] : sources_) {
    if (std::exchange(source.has_news, false)) Report(partition, source, wall, output);
  }
  return absl::OkStatus();
}

void Router::Report(const Partition& partition, Source& source, Timestamp wall, Output& output) {
  wire::Stored stored;
  wire::Progress& progress = *stored.mutable_progress();
  progress.Swap(&source.progress);
  progress.set_topic(partition.topic);
  progress.set_partition(partition.index);
  progress.set_confirmed(source.time.confirmed());
  progress.set_latest(source.time.latest());
  progress.set_tail(source.time.Tail(wall));
  progress.set_peak(source.time.peak());
  progress.set_longest_gap(source.time.longest_gap());
  // Only a tiny window over a long history could name more than a record holds; the oldest then go unclosed.
  constexpr size_t kMaxWindows = 50'000;
  while (source.window_events.size() > kMaxWindows) source.window_events.erase(source.window_events.begin());
  for (const auto& [window, events] : std::exchange(source.window_events, {})) {
    progress.add_windows(window);
    progress.add_window_events(events);
  }
  output.messages.push_back(StoredMessage(topics_.progress(), std::move(stored)));
}

}  // namespace segue
