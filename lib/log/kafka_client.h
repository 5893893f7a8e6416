#pragma once

#include <absl/functional/function_ref.h>
#include <librdkafka/rdkafka.h>

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "log/kafka_log.h"

// What the parts of the Kafka log share.
namespace segue::kafka {

template <auto destroy>
struct Destroy {
  void operator()(auto* object) const { destroy(object); }
};
template <typename T, auto destroy>
using Owned = std::unique_ptr<T, Destroy<destroy>>;

using Error = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;
using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using GroupMetadata = Owned<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using Properties = std::map<std::string, std::string>;

// Notes are left out, and kLogStart becomes librdkafka's "beginning".
PartitionList ListOf(const std::vector<Position>& positions);
inline std::span<rd_kafka_topic_partition_t> Items(const rd_kafka_topic_partition_list_t& list) {
  return {list.elems, static_cast<size_t>(list.cnt)};
}

struct Cluster {
  KafkaOptions options;
  std::atomic<bool> interrupted = false;
};

class Deadline {
 public:
  explicit Deadline(Duration timeout);
  // In milliseconds, from zero to `most`.
  int Left(int most) const;
  bool Passed() const { return Left(1) == 0; }

 private:
  std::chrono::steady_clock::time_point end_;
};

// One librdkafka handle. Thread-safe.
class Client {
 public:
  struct Shape {
    int partitions = 0;  // zero for a missing topic
    int brokers = 0;
  };

  // `prepare` may add callbacks.
  static absl::StatusOr<std::shared_ptr<Client>> Open(const Cluster& cluster, rd_kafka_type_t type,
                                                      const Properties& properties,
                                                      void (*prepare)(rd_kafka_conf_t*) = nullptr);
  static Client& Of(const rd_kafka_t* handle) { return *static_cast<Client*>(rd_kafka_opaque(handle)); }

  rd_kafka_t* get() const { return handle_.get(); }
  const Cluster& cluster() const { return cluster_; }
  // Lives as long as the client. Null when the name is invalid.
  rd_kafka_topic_t* Topic(const std::string& name);
  // Asks a broker, for at most `timeout` milliseconds.
  absl::StatusOr<Shape> LookUp(const std::string& topic, int timeout);

  // The failure of `action`. For an outage it adds the last complaint from the connection, or becomes Cancelled.
  absl::Status Check(rd_kafka_resp_err_t code, const std::string& action, const char* detail = nullptr) const;
  absl::Status Check(const Error& error, const std::string& action) const;
  // Repeats `attempt`, which gets a timeout in milliseconds, while it is Unavailable and there is time.
  absl::Status Retry(Duration timeout, absl::FunctionRef<absl::Status(int)> attempt) const;

  void* owner = nullptr;  // for callbacks

 private:
  explicit Client(const Cluster& cluster) : cluster_(cluster) {}
  static void OnLog(const rd_kafka_t* handle, int level, const char* facility, const char* text);

  const Cluster& cluster_;
  mutable std::mutex complaint_mutex_;
  std::string complaint_;
  Owned<rd_kafka_t, rd_kafka_destroy> handle_;
  std::mutex topics_mutex_;
  std::map<std::string, Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>> topics_;
};

}  // namespace segue::kafka
