#pragma once

#include <memory>
#include <mutex>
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
  absl::StatusOr<int64_t> EndOf(const Partition& partition, int timeout) const;

 private:
  using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
  using Request = absl::FunctionRef<void(rd_kafka_t*, const rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>;

  struct GroupClient {
    std::mutex mutex;
    std::shared_ptr<Client> current;
  };

  explicit Admin(std::shared_ptr<Client> client) : client_(std::move(client)) {}
  absl::Status Patiently(absl::FunctionRef<absl::Status(int)> attempt) const;
  // Gives the request `timeout` milliseconds, and waits for at most `patience`.
  static absl::StatusOr<Event> Call(const Client& client, const std::string& action, int timeout, int patience,
                                    Request request);
  absl::StatusOr<Event> Call(const std::string& action, int timeout, Request request) const;
  absl::Status AskCoordinator(const std::string& group, const std::string& action, int timeout, Request request,
                              absl::FunctionRef<absl::Status(const Event&)> read) const;
  absl::Status Create(const TopicSpec& spec, int brokers, int timeout) const;
  absl::Status CheckSettings(const TopicSpec& spec, int timeout) const;

  std::shared_ptr<Client> client_;
  std::unique_ptr<GroupClient> group_client_ = std::make_unique<GroupClient>();
};

// Where a partition ends for `client`: under read_committed, at its first open transaction.
absl::StatusOr<int64_t> EndOf(const Client& client, const Partition& partition, int timeout);

// The offsets and stored notes of a reply about a group.
absl::StatusOr<std::vector<Position>> PositionsIn(const Client& client, const rd_kafka_topic_partition_list_t& reply);

}  // namespace segue::kafka
