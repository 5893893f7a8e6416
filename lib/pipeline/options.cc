#include "pipeline/options.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/status.h"
#include "store/privacy.h"

namespace segue {

std::string PipelineOptions::StoredId(std::string_view customer_id) const {
  return privacy.pseudonyms ? Pseudonym(privacy.key, customer_id) : std::string(customer_id);
}

void Declare(SettingsTable& table, PipelineOptions& options) {
  constexpr Duration kYear = 366 * kDay;
  table.Span("window", options.window, kSecond, kYear, "How often, in event time, the segmentation is reviewed.");
  table.Text("time_zone", options.time_zone, "The zone of days, of windows, and of times that name none.");
  table.Text("topic_prefix", options.topic_prefix, "Starts the name of each of Segue's own topics and groups.");
  table.Integer("shards", options.shards, 1, 1024,
                "How many ways customers are split: the most consumers that can share the work.");
  table.Integer("sample", options.sample, 100, 200'000, "The most customers that models are fitted and judged on.");
  table.Span("retention.facts", options.fact_retention, 0, 100 * kYear,
             "Facts older than this are folded into totals, and older events are refused. 0 keeps every fact.");
  table.Span("retention.rejects", options.reject_retention, kMinute, kYear, "How long rejected records are kept.");
  table.Span("retention.changes", options.changes.retention, kMinute, kYear, "How long changes can be resumed from.");
  table.Span("retention.checkpoints", options.trim_delay, 0, kDay,
             "How long ledger records outlive the checkpoint that replaces them, so that readers can finish.");

  ClockOptions& clock = options.clock;
  table.Span("clock.lateness", clock.lateness, 0, kYear,
             "How long a window waits for events that arrive out of order.");
  table.Span("clock.idle_after", clock.idle_after, 100, kHour,
             "An input partition that is this long at its end stops holding windows open.");
  table.Span("clock.max_future", clock.max_future, 0, kYear, "Events this far ahead of the wall clock are rejected.");
  table.Span(
      "clock.dead_feed_after", clock.dead_feed_after, 0, kYear,
      "A live feed this silent is dead, and the clock holds. 0 takes three times its longest gap, within 1h to 7d.");

  ChangeOptions& changes = options.changes;
  table.Flag("changes.enabled", changes.enabled, "Whether moves between segments are announced.");
  table.Number("changes.margin", changes.margin, 0, 1,
               "A customer this far inside a new segment (0 is the border, 1 the centre) is announced at once.");
  table.Span("changes.settle", changes.settle, 0, kYear,
             "A customer nearer the border is announced after staying this long, in event or wall time.");
  table.Flag("changes.current_segments", changes.current_segments,
             "Also keep a compacted JSON topic of each customer's segment, for Kafka Connect.");

  PrivacyOptions& privacy = options.privacy;
  table.Secret("privacy.key", privacy.key,
               "Keys the hashes that stand for erased, sampled and pseudonymous customers.");
  table.Flag("privacy.pseudonyms", privacy.pseudonyms, "Store and export keyed pseudonyms in place of customer ids.");
  table.Span("privacy.purge_after", privacy.purge_after, 0, 30 * kDay,
             "How soon after an erasure the stored ledgers are rewritten without the customer.");
}

absl::Status Complete(PipelineOptions& options) {
  ASSIGN_OR_RETURN(options.calendar, Calendar::InZone(options.window, options.time_zone));
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; };
  const std::string& prefix = options.topic_prefix;
  if (prefix.empty() || prefix.size() > 200 || !std::ranges::all_of(prefix, allowed)) {
    return absl::InvalidArgumentError(
        "setting topic_prefix: must be 1 to 200 letters, digits, dots, dashes or underscores");
  }
  if (options.privacy.pseudonyms && options.privacy.key.size() < 16) {
    return absl::InvalidArgumentError("setting privacy.pseudonyms: needs a privacy.key of at least 16 characters");
  }
  const Duration needed = 90 * kDay + 2 * options.window + options.clock.lateness;
  if (options.fact_retention != 0 && options.fact_retention < needed) {
    return absl::InvalidArgumentError(
        fmt::format("setting retention.facts: must be at least {}: features look back 90 days, from two windows and "
                    "the lateness ago",
                    FormatDuration(needed)));
  }
  return absl::OkStatus();
}

}  // namespace segue
