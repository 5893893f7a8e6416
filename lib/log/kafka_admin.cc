#include "log/kafka_admin.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/status.h"
#include "log/rules.h"

namespace segue::kafka {
namespace {

Properties SettingsFor(const TopicSpec& spec, int replicas) {
  Properties settings{{"min.insync.replicas", replicas >= 3 ? "2" : "1"}, {"unclean.leader.election.enable", "false"}};
  if (spec.owned || spec.retention > 0) {
    settings["retention.ms"] = std::to_string(spec.retention > 0 ? spec.retention : -1);
  }
  if (!spec.owned) return settings;
  // Only closed segments are deleted or compacted, so closing them daily bounds how long erased data lasts.
  const Duration segment = spec.retention > 0 ? std::min(spec.retention, kDay) : kDay;
  settings.insert({{"cleanup.policy", spec.compacted ? "compact,delete" : "delete"},  // trimming needs "delete"
                   {"retention.bytes", "-1"},
                   {"max.message.bytes", "1048588"},
                   {"segment.bytes", "134217728"},
                   {"segment.ms", std::to_string(segment)}});
  if (spec.compacted) {
    settings.insert(
        {{"min.compaction.lag.ms", std::to_string(kMinute)}, {"max.compaction.lag.ms", std::to_string(kDay)}});
  }
  return settings;
}

// The setting that would lose or refuse records, and the value it needs; or nothing.
std::string Objection(const TopicSpec& spec, Properties& settings) {
  const auto number = [&](const char* name) {
    int64_t value = 0;
    return absl::SimpleAtoi(settings[name], &value) ? value : -1;
  };
  const std::string& policy = settings["cleanup.policy"];
  if (!spec.compacted && absl::StrContains(policy, "compact")) return "cleanup.policy=delete";
  if (const int64_t size = number("max.message.bytes"); size >= 0 && size < 1'000'000)
    return "max.message.bytes=1048588";
  if (!absl::StrContains(policy, "delete")) return "";
  if (number("retention.bytes") >= 0) return "retention.bytes=-1";
  if (number("retention.ms") < 0 || (spec.retention > 0 && number("retention.ms") >= spec.retention)) return "";
  return fmt::format("retention.ms={}", spec.retention > 0 ? spec.retention : -1);
}

absl::StatusOr<PartitionList> Bounds(const Client& client, const std::string& topic, int partitions, int64_t which,
                                     int timeout) {
  PartitionList list(rd_kafka_topic_partition_list_new(partitions));
  for (int index = 0; index < partitions; ++index) {
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), index)->offset = which;
  }
  rd_kafka_resp_err_t error = rd_kafka_offsets_for_times(client.get(), list.get(), timeout);
  const auto unanswered = [](const auto& item) { return item.err || item.offset < 0; };
  // The topic was there a moment ago, so its leaders are on the move.
  if (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || error == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION ||
      (!error && std::ranges::any_of(Items(*list), unanswered))) {
    error = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
  }
  RETURN_IF_ERROR(client.Check(error, "read the offsets of " + topic));
  return list;
}

}  // namespace

absl::StatusOr<int64_t> EndOf(const Client& client, const Partition& partition, int timeout) {
  ASSIGN_OR_RETURN(const PartitionList ends,
                   Bounds(client, partition.topic, partition.index + 1, RD_KAFKA_OFFSET_END, timeout));
  return Items(*ends).back().offset;
}

absl::StatusOr<std::vector<Position>> PositionsIn(const Client& client, const rd_kafka_topic_partition_list_t& reply) {
  std::vector<Position> positions;
  for (const rd_kafka_topic_partition_t& item : Items(reply)) {
    RETURN_IF_ERROR(client.Check(item.err, fmt::format("read the position in {}", item.topic)));
    positions.push_back({{item.topic, item.partition},
                         item.offset < 0 ? kLogStart : item.offset,
                         std::string(std::string_view(static_cast<const char*>(item.metadata), item.metadata_size))});
  }
  return positions;
}

absl::StatusOr<Admin> Admin::Open(const Cluster& cluster) {
  // Under read_committed a partition would seem to end at its first open transaction.
  ASSIGN_OR_RETURN(auto client, Client::Open(cluster, RD_KAFKA_CONSUMER, {{"isolation.level", "read_uncommitted"}}));
  return Admin(std::move(client));
}

absl::Status Admin::EnsureTopics(const std::vector<TopicSpec>& topics) const {
  std::vector<const TopicSpec*> created;
  for (const TopicSpec& spec : topics) {
    RETURN_IF_ERROR(Patiently([&](int timeout) {
      ASSIGN_OR_RETURN(const Client::Shape shape, client_->LookUp(spec.name, timeout));
      if (shape.partitions == 0) {
        created.push_back(&spec);
        return Create(spec, shape.brokers, timeout);
      }
      RETURN_IF_ERROR(CheckPartitionCount(spec, shape.partitions));
      return spec.owned ? CheckSettings(spec, timeout) : absl::OkStatus();
    }));
  }
  // A new topic takes a moment to get its leaders, and another process may have created it first.
  for (const TopicSpec* spec : created) {
    RETURN_IF_ERROR(Patiently([&](int /*timeout*/) {
      const auto ranges = Offsets(spec->name);
      if (absl::IsNotFound(ranges.status()))
        return client_->Check(RD_KAFKA_RESP_ERR__TIMED_OUT, "create " + spec->name);
      return ranges.ok() ? CheckPartitionCount(*spec, static_cast<int>(ranges->size())) : ranges.status();
    }));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<OffsetRange>> Admin::Offsets(const std::string& topic) const {
  std::vector<OffsetRange> ranges;
  RETURN_IF_ERROR(Patiently([&](int timeout) {
    ASSIGN_OR_RETURN(const Client::Shape shape, client_->LookUp(topic, timeout));
    if (shape.partitions == 0) return NoSuchTopic(topic);
    ASSIGN_OR_RETURN(const PartitionList starts,
                     Bounds(*client_, topic, shape.partitions, RD_KAFKA_OFFSET_BEGINNING, timeout));
    ASSIGN_OR_RETURN(const PartitionList ends, Bounds(*client_, topic, shape.partitions, RD_KAFKA_OFFSET_END, timeout));
    ranges.resize(shape.partitions);
    for (const auto& item : Items(*starts)) ranges[item.partition].start = item.offset;
    for (const auto& item : Items(*ends)) ranges[item.partition].end = item.offset;
    return absl::OkStatus();
  }));
  return ranges;
}

absl::Status Admin::Trim(const Partition& partition, int64_t offset) const {
  if (offset <= 0) return absl::OkStatus();  // to Kafka, -1 means everything
  const std::string action = "trim " + NameOf(partition);
  const Owned<rd_kafka_DeleteRecords_t, rd_kafka_DeleteRecords_destroy> trim(
      rd_kafka_DeleteRecords_new(ListOf({{partition, offset}}).get()));
  return Patiently([&](int timeout) {
    ASSIGN_OR_RETURN(const Event reply, Call(action, timeout, [&](auto* handle, auto* options, auto* queue) {
                       rd_kafka_DeleteRecords(handle, std::array{trim.get()}.data(), 1, options, queue);
                     }));
    for (const auto& item : Items(*rd_kafka_DeleteRecords_result_offsets(reply.get()))) {
      RETURN_IF_ERROR(client_->Check(item.err, action));
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<Position>> Admin::LastPositions(const std::string& group, int timeout) const {
  const Owned<rd_kafka_ListConsumerGroupOffsets_t, rd_kafka_ListConsumerGroupOffsets_destroy> query(
      rd_kafka_ListConsumerGroupOffsets_new(group.c_str(), nullptr));
  const std::string action = "read the positions of " + group;
  const auto request = [&](auto* handle, auto* options, auto* queue) {
    rd_kafka_ListConsumerGroupOffsets(handle, std::array{query.get()}.data(), 1, options, queue);
  };
  std::vector<Position> positions;
  RETURN_IF_ERROR(AskCoordinator(group, action, timeout, request, [&](const Event& reply) {
    size_t count = 0;
    const auto** groups = rd_kafka_ListConsumerGroupOffsets_result_groups(reply.get(), &count);
    const auto* found = count == 1 ? rd_kafka_group_result_partitions(groups[0]) : nullptr;
    if (found == nullptr || rd_kafka_group_result_error(groups[0]) != nullptr)
      return client_->Check(RD_KAFKA_RESP_ERR__PARTIAL, action);
    ASSIGN_OR_RETURN(positions, PositionsIn(*client_, *found));
    return absl::OkStatus();
  }));
  return positions;
}

absl::StatusOr<std::vector<std::string>> Admin::ClientsOf(const std::string& group, int timeout) const {
  const std::string action = "describe the group " + group;
  const auto request = [&](auto* handle, auto* options, auto* queue) {
    rd_kafka_DescribeConsumerGroups(handle, std::array{group.c_str()}.data(), 1, options, queue);
  };
  std::vector<std::string> clients;
  RETURN_IF_ERROR(AskCoordinator(group, action, timeout, request, [&](const Event& reply) {
    size_t count = 0;
    const auto** groups = rd_kafka_DescribeConsumerGroups_result_groups(reply.get(), &count);
    if (count != 1 || rd_kafka_ConsumerGroupDescription_error(groups[0]) != nullptr)
      return client_->Check(RD_KAFKA_RESP_ERR__PARTIAL, action);
    clients.resize(rd_kafka_ConsumerGroupDescription_member_count(groups[0]));
    for (size_t i = 0; i < clients.size(); ++i) {
      clients[i] = rd_kafka_MemberDescription_client_id(rd_kafka_ConsumerGroupDescription_member(groups[0], i));
    }
    return absl::OkStatus();
  }));
  return clients;
}

absl::StatusOr<int64_t> Admin::EndOf(const Partition& partition, int timeout) const {
  return kafka::EndOf(*client_, partition, timeout);
}

absl::Status Admin::Patiently(absl::FunctionRef<absl::Status(int)> attempt) const {
  return client_->Retry(client_->cluster().options.request_timeout, attempt);
}

absl::StatusOr<Admin::Event> Admin::Call(const Client& client, const std::string& action, int timeout, int patience,
                                         Request request) {
  const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(client.get(), RD_KAFKA_ADMIN_OP_ANY));
  std::array<char, 128> unused{};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), timeout, unused.data(), unused.size());
  rd_kafka_AdminOptions_set_operation_timeout(options.get(), timeout, unused.data(), unused.size());
  const Queue queue(rd_kafka_queue_new(client.get()));
  request(client.get(), options.get(), queue.get());
  Event reply(rd_kafka_queue_poll(queue.get(), patience));
  if (!reply) return client.Check(RD_KAFKA_RESP_ERR__TIMED_OUT, action);
  RETURN_IF_ERROR(client.Check(rd_kafka_event_error(reply.get()), action, rd_kafka_event_error_string(reply.get())));
  return reply;
}

absl::StatusOr<Admin::Event> Admin::Call(const std::string& action, int timeout, Request request) const {
  return Call(*client_, action, timeout, timeout + 1000, request);
}

// librdkafka crashes when one of these requests times out before the coordinator is back, and when a client without a
// group is told that the coordinator has moved. It also goes on asking the old one. So these requests have a client of
// their own and the longest timeout there is, and any failure discards that client.
absl::Status Admin::AskCoordinator(const std::string& group, const std::string& action, int timeout, Request request,
                                   absl::FunctionRef<absl::Status(const Event&)> read) const {
  std::unique_lock lock(group_client_->mutex);
  if (!group_client_->current) {
    ASSIGN_OR_RETURN(group_client_->current,
                     Client::Open(client_->cluster(), RD_KAFKA_CONSUMER, {{"group.id", group}}));
  }
  const std::shared_ptr<Client> client = group_client_->current;
  lock.unlock();
  const absl::StatusOr<Event> reply = Call(*client, action, kHour, timeout, request);
  absl::Status status = reply.ok() ? read(*reply) : reply.status();
  const std::lock_guard again(group_client_->mutex);
  if (!status.ok() && group_client_->current == client) group_client_->current.reset();
  return status;
}

absl::Status Admin::Create(const TopicSpec& spec, int brokers, int timeout) const {
  const int chosen = client_->cluster().options.replication;
  const int replicas = chosen > 0 ? chosen : std::min(brokers, 3);
  const std::string action = "create the topic " + spec.name;
  std::array<char, 256> reason{};
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> topic(
      rd_kafka_NewTopic_new(spec.name.c_str(), spec.partitions, replicas, reason.data(), reason.size()));
  if (!topic) return client_->Check(RD_KAFKA_RESP_ERR_INVALID_PARTITIONS, action, reason.data());
  for (const auto& [name, value] : SettingsFor(spec, replicas)) {
    rd_kafka_NewTopic_set_config(topic.get(), name.c_str(), value.c_str());
  }
  ASSIGN_OR_RETURN(const Event reply, Call(action, timeout, [&](auto* handle, auto* options, auto* queue) {
                     rd_kafka_CreateTopics(handle, std::array{topic.get()}.data(), 1, options, queue);
                   }));
  size_t count = 0;
  const rd_kafka_topic_result_t* result = rd_kafka_CreateTopics_result_topics(reply.get(), &count)[0];
  if (rd_kafka_topic_result_error(result) == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) return absl::OkStatus();
  return client_->Check(rd_kafka_topic_result_error(result), action, rd_kafka_topic_result_error_string(result));
}

absl::Status Admin::CheckSettings(const TopicSpec& spec, int timeout) const {
  const std::string action = "read the settings of the topic " + spec.name;
  const Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> query(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, spec.name.c_str()));
  ASSIGN_OR_RETURN(const Event reply, Call(action, timeout, [&](auto* handle, auto* options, auto* queue) {
                     rd_kafka_DescribeConfigs(handle, std::array{query.get()}.data(), 1, options, queue);
                   }));
  size_t count = 0;
  const rd_kafka_ConfigResource_t* result = rd_kafka_DescribeConfigs_result_resources(reply.get(), &count)[0];
  RETURN_IF_ERROR(client_->Check(rd_kafka_ConfigResource_error(result), action));
  const rd_kafka_ConfigEntry_t** entries = rd_kafka_ConfigResource_configs(result, &count);
  Properties settings;
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    if (const char* value = rd_kafka_ConfigEntry_value(entry)) settings[rd_kafka_ConfigEntry_name(entry)] = value;
  }
  const std::string objection = Objection(spec, settings);
  if (objection.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("topic {} would lose records as it is set up: give it {}", spec.name, objection));
}

}  // namespace segue::kafka
