#include "pipeline/clock.h"

#include <algorithm>

#include "base/status.h"

namespace segue {
namespace {

// How often the state is stored while nothing waits for it.
constexpr Duration kSaveInterval = 500;
constexpr Duration kHeartbeat = 5 * kSecond;
constexpr Duration kPaceInterval = 10 * kMinute;

bool AtEnd(const wire::Source& source) { return source.next_offset() >= source.end_offset(); }

}  // namespace

Clock::Clock(PipelineOptions options, std::vector<std::string> input_topics)
    : options_(std::move(options)), topics_(options_.topics()), source_topics_(std::move(input_topics)) {
  source_topics_.push_back(topics_.ingest().topic);
}

std::vector<Partition> Clock::Assign(const Position& /*input*/, Timestamp wall) {
  state_.Clear();
  state_.set_latest(kNever);
  state_.set_clock(kNever);
  state_.set_peak(kNever);
  state_.set_last_event(kNever);
  state_.set_folded_before(kNever);
  state_.mutable_last_tick()->set_latest(kNever);
  state_.mutable_last_tick()->set_clock(kNever);
  watch_ = {.last_history = wall, .last_late = wall};
  return {topics_.clock()};
}

absl::Status Clock::Restore(const Batch& batch) {
  ASSIGN_OR_RETURN(const wire::Stored stored, ReadStored(batch.partition, batch.records.back()));
  state_ = stored.clock();
  return absl::OkStatus();
}

wire::Source& Clock::SourceOf(const std::string& topic, int partition) {
  for (wire::Source& source : *state_.mutable_sources()) {
    if (source.partition() == partition && source.topic() == topic) return source;
  }
  wire::Source& source = *state_.add_sources();
  source.set_topic(topic);
  source.set_partition(partition);
  source.set_time(kNever);
  source.set_tail(kNever);
  return source;
}

std::vector<std::string> Clock::WantsEnds(Timestamp wall) {
  const bool waiting =
      state_.loading() || state_.has_awaited_time() || watch_.topics_seen.size() < source_topics_.size();
  if (wall - watch_.ends_asked < (waiting ? 200 : std::min(2 * kSecond, options_.clock.idle_after))) return {};
  watch_.ends_asked = wall;
  watch_.topics_seen.clear();
  return source_topics_;
}

void Clock::ObserveEnds(const std::string& topic, const std::vector<OffsetRange>& partitions) {
  for (int index = 0; index < partitions.size(); ++index) {
    wire::Source& source = SourceOf(topic, index);
    source.set_next_offset(std::max(source.next_offset(), partitions[index].start));
    source.set_end_offset(partitions[index].end);
  }
  watch_.topics_seen.insert(topic);
  watch_.ends_are_fresh = watch_.topics_seen.size() == source_topics_.size();
}

absl::Status Clock::Process(const Batch& batch, Timestamp wall, Output& /*output*/) {
  for (const Record& record : batch.records) {
    ASSIGN_OR_RETURN(const wire::Stored stored, ReadStored(batch.partition, record));
    if (stored.has_progress()) Take(stored.progress(), wall);
    if (stored.has_command()) watch_.refits.push_back(stored.command());
    watch_.unsaved = true;
  }
  return absl::OkStatus();
}

void Clock::Take(const wire::Progress& progress, Timestamp wall) {
  wire::Source& source = SourceOf(progress.topic(), progress.partition());
  source.set_next_offset(progress.next_offset());
  if (progress.records() == 0) return;
  watch_.last_record[{progress.topic(), progress.partition()}] = wall;
  source.set_idle(false);
  source.set_time(std::max(source.time(), progress.confirmed()));
  source.set_tail(progress.tail());
  source.set_longest_gap(progress.longest_gap());
  source.set_ends_with_mark(progress.ends_with_mark());
  state_.set_last_event(std::max(state_.last_event(), progress.latest()));
  state_.set_latest(std::max(state_.latest(), progress.latest()));
  state_.set_peak(std::max(state_.peak(), progress.peak()));
  // A wild timestamp that happens to be the present does not make a replay live.
  state_.set_live(state_.live() || (progress.live() && progress.tail() > wall - kDay));
  for (const auto& [code, count] : progress.rejects()) (*state_.mutable_rejects())[code] += count;

  for (int i = 0; i < progress.windows_size(); ++i) {
    const int64_t events = progress.window_events(i);
    if (options_.calendar.WindowEnd(progress.windows(i)) > state_.clock()) {
      (*state_.mutable_open_windows())[progress.windows(i)] += events;
      continue;
    }
    NoteClosed(progress.windows(i), 0);
    state_.set_late_events(state_.late_events() + events);
    state_.set_late_since_rebuild(state_.late_since_rebuild() + events);
    watch_.last_late = wall;
  }
  if (progress.history()) {
    state_.set_loading(true);
    watch_.last_history = wall;
    // A load that had seemed over goes on, unless a publisher is waiting for it.
    if (state_.awaited_offset() == state_.last_tick().settled_offset()) state_.clear_awaited_time();
  }
  if (progress.end_offset() > 0) {
    // The publisher has paused, so everything before its mark is as trusted as it will get.
    source.set_time(std::max(source.time(), progress.ends_with_mark() ? progress.latest() : kNever));
    state_.set_awaited_offset(progress.end_offset());
    // Also waits for the other partitions' last events, which are trusted only once those fall idle.
    const Timestamp tail = std::ranges::max_element(state_.sources(), {}, &wire::Source::tail)->tail();
    state_.set_awaited_time(std::max(state_.latest(), std::min(tail, wall)));
    watch_.ends_asked = kNever;
  }
}

void Clock::NoteClosed(int64_t window, int64_t events) {
  state_.set_closed_events(state_.closed_events() + events);
  auto& closed = *state_.mutable_closed_windows();
  if (std::ranges::binary_search(closed, window)) return;
  closed.Add(window);
  std::ranges::sort(closed);
  if (closed.size() > kRebuildWindows) closed.erase(closed.begin());
}

// A source at its end is idle after a quiet spell, or at once behind a publisher's end mark.
void Clock::FindIdleSources(Timestamp wall) {
  auto& sources = *state_.mutable_sources();
  const auto dropped = [&](const wire::Source& s) { return std::ranges::count(source_topics_, s.topic()) == 0; };
  sources.erase(std::remove_if(sources.begin(), sources.end(), dropped), sources.end());
  for (wire::Source& source : sources) {
    const Timestamp last = watch_.last_record.try_emplace({source.topic(), source.partition()}, wall).first->second;
    const bool quiet = source.idle() || source.ends_with_mark() || wall - last >= options_.clock.idle_after;
    watch_.unsaved |= source.idle() != (quiet && AtEnd(source));
    source.set_idle(quiet && AtEnd(source));
    if (!source.idle()) continue;
    state_.set_last_event(std::max(state_.last_event(), source.tail()));
    state_.set_latest(std::max(state_.latest(), source.tail()));
  }
}

// Customers of a quiet live feed go on ageing, until the silence is more likely the feed's than theirs.
void Clock::FollowWallClock(Timestamp wall) {
  if (!state_.live()) return;
  Duration habit = 0;
  for (const wire::Source& source : state_.sources()) {
    if (source.longest_gap() > 0 && (habit == 0 || source.longest_gap() < habit)) habit = source.longest_gap();
  }
  const Duration configured = options_.clock.dead_feed_after;
  state_.set_dead_feed(wall - std::max(state_.last_event(), state_.peak()) >
                       (configured ? configured : std::clamp(3 * habit, kHour, 7 * kDay)));
  if (state_.dead_feed() || !std::ranges::all_of(state_.sources(), AtEnd)) return;
  state_.set_latest(std::max(state_.latest(), FloorTo(wall, std::min(kMinute, options_.window))));
}

// An idle source is credited with the time that the others had reached a quiet spell ago, not with their present one:
// when a replay begins, the first records of some partitions land before those of the rest.
void Clock::CreditIdleSources(Timestamp wall) {
  auto& past = watch_.latest_by_wall;
  past.emplace_back(wall, state_.latest());
  while (past.size() > 1 && wall - past[1].first >= options_.clock.idle_after) past.pop_front();
  Timestamp credit = wall - past.front().first >= options_.clock.idle_after ? past.front().second : kNever;
  if (std::ranges::all_of(state_.sources(), &wire::Source::idle)) credit = state_.latest();
  for (wire::Source& source : *state_.mutable_sources()) {
    if (source.idle()) source.set_time(std::max({source.time(), source.tail(), credit}));
  }
}

Timestamp Clock::SlowestTime() const {
  if (watch_.topics_seen.size() < source_topics_.size()) return kNever;
  return std::ranges::min_element(state_.sources(), {}, &wire::Source::time)->time();
}

std::vector<int64_t> Clock::CloseWindows() {
  if (SlowestTime() == kNever) return {};
  state_.set_clock(std::max(state_.clock(), SlowestTime() - options_.clock.lateness));
  if (const Duration retention = options_.fact_retention) {
    state_.set_folded_before(std::max(state_.folded_before(), state_.clock() - retention));
  }
  std::vector<int64_t> closing;
  for (const auto& [window, events] : state_.open_windows()) {
    if (options_.calendar.WindowEnd(window) <= state_.clock()) closing.push_back(window);
  }
  std::ranges::sort(closing);
  for (const int64_t window : closing) {
    NoteClosed(window, state_.open_windows().at(window));
    state_.mutable_open_windows()->erase(window);
  }
  return closing;
}

bool Clock::HistoryHasStopped(Timestamp wall) const {
  return wall - std::max(watch_.last_history, watch_.last_late) >= options_.clock.idle_after &&
         std::ranges::all_of(state_.sources(), [&](const wire::Source& source) {
           // A backlog may be history that no router has reached yet.
           return source.idle() || source.time() > wall - options_.clock.lateness;
         });
}

// A feed that always runs behind, or always has a few stragglers, never stops, and yet is no load.
bool Clock::HistoryOnlyTrickles(Timestamp wall) {
  Pace& pace = watch_.pace;
  if (wall - pace.wall < kPaceInterval) return false;
  const Pace last = std::exchange(pace, {wall, state_.latest(), state_.late_events()});
  return pace.latest - last.latest < std::max(options_.window, 2 * kPaceInterval) &&
         pace.late_events - last.late_events <= 1000 + state_.closed_events() / 100;
}

// A load is over once it has stopped, by a mark or by silence, and the slowest source has reached its end.
bool Clock::Settles(Timestamp wall) {
  if (state_.has_awaited_time()) return SlowestTime() >= state_.awaited_time();
  const bool trickles = HistoryOnlyTrickles(wall);
  if (!state_.loading() && !NeedsRebuild()) return false;
  if (!HistoryHasStopped(wall)) return trickles;
  state_.set_awaited_time(state_.latest());
  return SlowestTime() >= state_.awaited_time();
}

// Stragglers only update ledgers. When late events rival those that came in time, the snapshots missed real history.
bool Clock::NeedsRebuild() const { return 2 * state_.late_since_rebuild() > state_.closed_events(); }

wire::Tick Clock::ReclosingTick(wire::Tick::Purpose purpose) const {
  wire::Tick tick;
  tick.set_purpose(purpose);
  for (const int64_t window : state_.closed_windows()) {
    if (options_.calendar.WindowStart(window) - 90 * kDay >= state_.folded_before()) tick.add_windows(window);
  }
  return tick;
}

absl::Status Clock::Flush(Timestamp wall, Output& output) {
  if (std::exchange(watch_.ends_are_fresh, false)) {
    FindIdleSources(wall);
    FollowWallClock(wall);
    CreditIdleSources(wall);
  }
  const std::vector<int64_t> closing = CloseWindows();
  for (const int64_t window : closing) {
    wire::Tick tick;
    tick.set_purpose(wire::Tick::PURPOSE_CLOSE);
    tick.add_windows(window);
    Send(std::move(tick), wall, output);
  }
  if (Settles(wall)) {
    wire::Tick tick;
    if (NeedsRebuild()) {
      tick = ReclosingTick(wire::Tick::PURPOSE_REBUILD);
      state_.set_closed_events(state_.closed_events() + state_.late_since_rebuild());
      state_.set_late_since_rebuild(0);
    }
    tick.set_settled(true);
    state_.clear_awaited_time();
    state_.set_loading(false);
    Send(std::move(tick), wall, output);
  }
  for (std::string& command : std::exchange(watch_.refits, {})) {
    wire::Tick tick = ReclosingTick(wire::Tick::PURPOSE_REFIT);
    if (command.empty()) tick.clear_windows();
    tick.set_command(std::move(command));
    Send(std::move(tick), wall, output);
  }
  const wire::Tick& last = state_.last_tick();
  const Duration moved = std::max(state_.latest() - last.latest(), state_.clock() - last.clock());
  const bool all_idle = std::ranges::all_of(state_.sources(), &wire::Source::idle);
  if ((moved >= kMinute || (moved > 0 && all_idle)) && wall - watch_.last_tick >= kSecond) Send({}, wall, output);
  Save(wall, output);
  return absl::OkStatus();
}

void Clock::Send(wire::Tick tick, Timestamp wall, Output& output) {
  tick.set_sequence(state_.last_tick().sequence() + 1);
  tick.set_latest(state_.latest());
  tick.set_clock(state_.clock());
  tick.set_settled_offset(tick.settled() ? state_.awaited_offset() : state_.last_tick().settled_offset());
  wire::Stored stored;
  *stored.mutable_tick() = tick;
  for (int shard = 0; shard < options_.shards; ++shard)
    output.messages.push_back(StoredMessage(topics_.routed(shard), stored));
  if (tick.settled() || tick.purpose() != wire::Tick::PURPOSE_UNSPECIFIED) state_.set_manager_tick(tick.sequence());
  *state_.mutable_last_tick() = std::move(tick);
  watch_.last_tick = wall;
}

void Clock::Save(Timestamp wall, Output& output) {
  output.can_wait = output.messages.empty() && wall - state_.written_at() < kSaveInterval;
  // Storing an unchanged state now and then shows scorers that the consumer is alive.
  const bool due = watch_.unsaved || !output.messages.empty() || wall - state_.written_at() >= kHeartbeat;
  if (output.can_wait || !due) return;
  state_.set_written_at(wall);
  watch_.unsaved = false;
  wire::Stored stored;
  *stored.mutable_clock() = state_;
  output.trims.push_back({.partition = topics_.clock(),
                          .message = static_cast<int>(output.messages.size()),
                          .delay = options_.trim_delay});
  output.messages.push_back(StoredMessage(topics_.clock(), std::move(stored)));
}

}  // namespace segue
