#pragma once

#include <memory>
#include <string>
#include <vector>

#include "log/kafka_client.h"

namespace segue::kafka {

// Asks about and changes topics and groups. Thread-safe.
class Admin {
 public:
  static absl::StatusOr<Admin> Open(const Cluster& cluster);

  // As in Log.
  absl::Status EnsureTopics(const std::vector<TopicSpec>& topics) const;
  absl::StatusOr<std::vector<OffsetRange>> Offsets(const std::string& topic) const;
  absl::Status Trim(const Partition& partition, int64_t offset) const;

  // One try each, of at most `timeout` milliseconds. Positions do not wait for open transactions, and their notes are
  // as stored.
  absl::StatusOr<std::vector<Position>> LastPositions(const std::string& group, int timeout) const;
  absl::StatusOr<std::vector<std::string>> ClientsOf(const std::string& group, int timeout) const;

 private:
  using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
  using Request = absl::FunctionRef<void(const rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>;

  explicit Admin(std::shared_ptr<Client> client) : client_(std::move(client)) {}
  absl::Status Patiently(absl::FunctionRef<absl::Status(int)> attempt) const;
  absl::StatusOr<Event> Call(const std::string& action, int timeout, Request request) const;
  absl::Status Create(const TopicSpec& spec, int brokers, int timeout) const;
  absl::Status CheckSettings(const TopicSpec& spec, int timeout) const;
  absl::StatusOr<PartitionList> Bounds(const std::string& topic, int partitions, int64_t which, int timeout) const;

  std::shared_ptr<Client> client_;
};

// The offsets and stored notes of a reply about a group.
absl::StatusOr<std::vector<Position>> PositionsIn(const Client& client, const rd_kafka_topic_partition_list_t& reply);

}  // namespace segue::kafka
