#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "log/kafka_client.h"

namespace segue::kafka {

absl::StatusOr<std::unique_ptr<Reader>> OpenReader(const Cluster& cluster, const std::vector<Position>& from);

// Turns a librdkafka consumer's messages into batches. One thread at a time.
class Consumer {
 public:
  // Called inside Poll with the partitions on offer, or with null once the earlier ones have been taken away. Nothing
  // is fetched from then until Follow, which is also what accepts an offer.
  using Rebalance = std::function<void(const rd_kafka_topic_partition_list_t* offer)>;

  // `gone` is the error for records that were removed before they were read.
  static absl::StatusOr<std::unique_ptr<Consumer>> Open(const Cluster& cluster, Properties properties,
                                                        absl::StatusCode gone, Rebalance rebalance = nullptr);
  ~Consumer();  // leaves the group

  Client& client() const { return *client_; }
  // The next offset to deliver from each partition of the last Follow.
  const std::map<Partition, int64_t>& cursors() const { return cursors_; }

  absl::Status Follow(const std::vector<Position>& from);
  // Waits at most `timeout` milliseconds, and may return nothing sooner.
  absl::StatusOr<std::vector<Batch>> Poll(int timeout);

 private:
  class Storage;

  Consumer() = default;
  static void OnRebalance(rd_kafka_t* handle, rd_kafka_resp_err_t event, rd_kafka_topic_partition_list_t* partitions,
                          void* opaque);
  // Returns whether the partition has to be followed afresh.
  absl::StatusOr<bool> Triage(const rd_kafka_message_t& error) const;
  absl::Status FollowAfresh();

  std::shared_ptr<Client> client_;
  Queue queue_;
  absl::StatusCode gone_ = absl::StatusCode::kOutOfRange;
  Rebalance rebalance_;
  std::map<Partition, int64_t> cursors_;
  bool rebalanced_ = false;  // during this poll
  bool offered_ = false;     // and not yet accepted
  bool closing_ = false;
};

}  // namespace segue::kafka
