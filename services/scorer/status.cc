#include "scorer/status.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/status.h"
#include "common/rpc.h"

namespace segue {
namespace {

using Status = v1::GetStatusResponse;

// Several missed heartbeats.
constexpr Duration kStaleAfter = 30 * kSecond;

std::string Holding(const wire::ClockState& clock, const PipelineOptions& options) {
  if (clock.sources().empty()) return "No consumer has reported yet.";
  if (clock.latest() == kNever && clock.peak() == kNever) return "No events have arrived yet.";
  const wire::Source& slowest = *std::ranges::min_element(clock.sources(), {}, &wire::Source::time);
  const std::string name = fmt::format("{}[{}]", slowest.topic(), slowest.partition());
  if (slowest.next_offset() < slowest.end_offset()) {
    return fmt::format("The slowest input is {}, with {} records still to read.", name,
                       slowest.end_offset() - slowest.next_offset());
  }
  if (!slowest.idle()) {
    return fmt::format("The slowest input is {}. It stops holding the clock after {} of silence.", name,
                       FormatDuration(options.clock.idle_after));
  }
  if (clock.dead_feed()) return "The clock is held, because the feed seems dead.";
  return clock.live() ? "Nothing: the clock follows the wall clock, less the allowed lateness."
                      : "Nothing: the clock stays at the last event, less the allowed lateness, until later ones come.";
}

void AddAlarms(const wire::ClockState& clock, Status& status) {
  if (status.staleness_ms() > kStaleAfter) {
    status.add_alarms(fmt::format("Answers may be {} s old: the consumer or the log is down or behind.",
                                  status.staleness_ms() / kSecond));
  }
  if (clock.dead_feed())
    status.add_alarms(fmt::format("The live feed has been silent since {}.", FormatTime(clock.last_event())));
  if (!clock.sources().empty() && clock.peak() > clock.latest() + kDay &&
      std::ranges::all_of(clock.sources(), &wire::Source::idle)) {
    status.add_alarms(fmt::format("An event dated {} stands alone, and is held until the clock reaches it.",
                                  FormatTime(clock.peak())));
  }
  if (status.bad_records() > 0)
    status.add_alarms("The models topic has records that could not be used. The last good model is served.");
}

}  // namespace

Status PipelineStatus(const ScorerContext& context) {
  const PipelineOptions& options = context.settings.pipeline;
  const std::shared_ptr<const Moment> moment = context.view.Now();
  Status status;
  status.set_ready(context.view.ready());
  status.set_customers(context.view.ledgers().size());
  status.set_model_version(moment->model ? moment->model->version() : 0);
  status.set_staleness_ms(context.Staleness(*moment));
  SetTime(status, &Status::mutable_as_of, moment->as_of);
  SetTime(status, &Status::mutable_clock, moment->complete_through);
  if (moment->complete_through != kNever) {
    SetTime(status, &Status::mutable_next_close,
            options.calendar.WindowEnd(options.calendar.WindowOf(moment->complete_through)));
  }
  context.view.Inspect([&](const View::State& state) {
    const wire::ClockState& clock = state.clock;
    for (const wire::Source& source : clock.sources()) {
      Status::Source& out = *status.add_sources();
      out.set_topic(source.topic());
      out.set_partition(source.partition());
      out.set_lag(std::max<int64_t>(0, source.end_offset() - source.next_offset()));
      out.set_idle(source.idle());
      SetTime(out, &Status::Source::mutable_time, source.time());
    }
    *status.mutable_rejects() = clock.rejects();
    for (const wire::ShardState& shard : state.shards) {
      status.set_applied(status.applied() + shard.applied());
      status.set_duplicates(status.duplicates() + shard.duplicates());
      status.set_blocked(status.blocked() + shard.blocked());
      if (shard.expired() > 0) (*status.mutable_rejects())["expired"] += shard.expired();
    }
    status.set_late(clock.late_events());
    status.set_live(clock.live());
    status.set_dead_feed(clock.dead_feed());
    status.set_manager_behind(state.chronicle.manager.handled_tick() < clock.manager_tick());
    status.set_bad_records(state.bad_records);
    status.set_holding(Holding(clock, options));
    AddAlarms(clock, status);
  });
  return status;
}

absl::StatusOr<v1::ListRejectsResponse> ReadRejects(const ScorerContext& context,
                                                    const v1::ListRejectsRequest& request) {
  constexpr size_t kMaxBytes = 2'500'000;  // with one more reject, within a client's default limit
  const Partition rejects = context.settings.pipeline.topics().rejects();
  const int limit = request.limit() > 0 ? std::min(request.limit(), 10'000) : 100;
  ASSIGN_OR_RETURN(const std::vector<OffsetRange> range, context.log.Offsets(rejects.topic));
  // On Kafka up to every second offset is a transaction's marker.
  const int64_t from =
      std::clamp(request.has_position() ? request.position() : range[0].end - 2 * limit, range[0].start, range[0].end);
  const Timestamp deadline = WallTime() + 20 * kSecond;
  v1::ListRejectsResponse response;
  response.set_next_position(from);
  size_t bytes = 0;
  const absl::Status read = ReadToEnd(context.log, {{rejects, from}}, [&](const Batch& batch) {
    for (const Record& record : batch.records) {
      while (response.rejects_size() >= limit || bytes > kMaxBytes) {
        if (request.has_position()) {
          response.set_more(true);
          return absl::CancelledError("the page is full");
        }
        bytes -= response.rejects(0).ByteSizeLong();
        response.mutable_rejects()->erase(response.rejects().begin());
      }
      response.add_rejects()->ParseFromArray(record.value.data(), static_cast<int>(record.value.size()));
      bytes += response.rejects().rbegin()->ByteSizeLong();
      response.set_next_position(record.offset + 1);
    }
    return WallTime() < deadline && !context.lifetime.stopping() ? absl::OkStatus()
                                                                 : absl::UnavailableError("the log does not answer");
  });
  if (!response.more()) RETURN_IF_ERROR(read);
  return response;
}

}  // namespace segue
