#include "pipeline/deployment.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/status.h"
#include "store/catch_up.h"
#include "store/privacy.h"
#include "store/stored.h"

namespace segue {
namespace {

constexpr char kTimeZone[] = "time_zone";
constexpr char kCurrency[] = "input.currency";

using Values = std::map<std::string, std::string>;

Values FixedSettings(const PipelineOptions& options, const InputOptions& input) {
  const std::string& key = options.privacy.key;
  Values values = {{"window", FormatDuration(options.window)},
                   {kTimeZone, options.time_zone},
                   {"shards", std::to_string(options.shards)},
                   {"privacy.pseudonyms", options.privacy.pseudonyms ? "true" : "false"},
                   {"privacy.key", key.empty() ? "unset" : "a key marked " + Pseudonym(key, "").substr(0, 6)}};
  if (!input.currency.empty()) values[kCurrency] = input.currency;
  return values;
}

// The first value that was proposed for each key.
absl::StatusOr<Values> ReadAgreed(Log& log, const Partition& partition) {
  const Timestamp deadline = WallTime() + 15 * kSecond;
  Values agreed;
  RETURN_IF_ERROR(ReadToEnd(log, {{partition}}, [&](const Batch& batch) -> absl::Status {
    for (const Record& record : batch.records) {
      ASSIGN_OR_RETURN(const wire::Stored stored, ReadStored(partition, record));
      agreed.insert(stored.deployment().settings().begin(), stored.deployment().settings().end());
    }
    return WallTime() < deadline ? absl::OkStatus() : absl::UnavailableError("cannot read " + partition.topic);
  }));
  return agreed;
}

// The result has every key of `ours`.
absl::StatusOr<Values> Agree(Log& log, const Partition& partition, const Values& ours) {
  RETURN_IF_ERROR(log.EnsureTopics({{.name = partition.topic}}));
  const auto covers_ours = [&](const Values& agreed) {
    return std::ranges::all_of(ours, [&](const auto& entry) { return agreed.contains(entry.first); });
  };
  ASSIGN_OR_RETURN(Values agreed, ReadAgreed(log, partition));
  if (covers_ours(agreed)) return agreed;
  wire::Stored stored;
  stored.mutable_deployment()->mutable_settings()->insert(ours.begin(), ours.end());
  ASSIGN_OR_RETURN(const auto writer, log.OpenWriter());
  RETURN_IF_ERROR(writer->Append({StoredMessage(partition, stored)}, 10 * kSecond).status());
  ASSIGN_OR_RETURN(agreed, ReadAgreed(log, partition));
  if (covers_ours(agreed)) return agreed;
  return absl::UnavailableError("the deployment's settings are not readable yet");
}

}  // namespace

absl::StatusOr<std::string> DeploymentTimeZone(Log& log, const Topics& topics, const std::string& ours) {
  ASSIGN_OR_RETURN(const Values agreed, Agree(log, topics.deployment(), {{kTimeZone, ours}}));
  return agreed.at(kTimeZone);
}

absl::Status HomeCurrency::Propose(const std::string& currency) {
  if (!home_.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Values agreed, Agree(log_, partition_, {{kCurrency, currency}}));
  home_ = agreed.at(kCurrency);
  return absl::OkStatus();
}

absl::Status HomeCurrency::Require(const std::string& currency) {
  if (currency.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(Propose(currency));
  if (currency == home_) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("these amounts are in {0}, but stored ones are in {1}: convert them with --set input.currency={1} "
                  "--set input.rates.{0}=RATE",
                  currency, home_));
}

absl::StatusOr<bool> HomeCurrency::Correct(RecordDecoder& decoder) {
  if (const std::string& used = decoder.currency(); used.empty() || used == home_) return false;
  const absl::Status status = Propose(decoder.currency());
  const bool differs = decoder.currency() != home_;
  if (status.ok()) decoder.set_currency(home_);
  RETURN_IF_ERROR(status);
  return differs;
}

absl::Status OpenDeployment(Log& log, const PipelineOptions& options, const InputOptions& input) {
  const Values ours = FixedSettings(options, input);
  ASSIGN_OR_RETURN(const Values agreed, Agree(log, options.topics().deployment(), ours));
  for (const auto& [key, value] : ours) {
    if (agreed.at(key) == value) continue;
    return absl::FailedPreconditionError(fmt::format(
        "setting {} is {}, but the stored state was built with {}. Change it back, or rebuild under a new topic_prefix "
        "and switch over (docs/operations.md)",
        key, value, agreed.at(key)));
  }
  const Topics topics = options.topics();
  // Segue trims the topics that have no retention once their records have taken effect, so an outage loses nothing.
  std::vector<TopicSpec> specs = {
      {.name = topics.ingest().topic},
      {.name = topics.progress().topic},
      {.name = topics.clock().topic},
      {.name = topics.routed().topic, .partitions = options.shards},
      {.name = topics.ledgers().topic, .partitions = options.shards},
      {.name = topics.snapshots().topic},
      {.name = topics.models().topic, .compacted = true},
      {.name = topics.rejects().topic, .retention = options.reject_retention},
      {.name = topics.changes().topic, .retention = options.changes.retention},
  };
  if (options.changes.current_segments) {
    specs.push_back({.name = topics.segments().topic, .partitions = options.shards, .compacted = true});
  }
  for (const std::string& name : input.topics) specs.push_back({.name = name, .owned = false});
  return log.EnsureTopics(specs);
}

}  // namespace segue
