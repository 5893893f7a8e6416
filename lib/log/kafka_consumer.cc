#include "log/kafka_consumer.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <utility>

#include "base/status.h"
#include "log/rules.h"

namespace segue::kafka {
namespace {

Partition PartitionOf(const rd_kafka_message_t& message) {
  return {message.rkt != nullptr ? rd_kafka_topic_name(message.rkt) : "", message.partition};
}

using OwnedMessage = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;

// Replaces `messages` by the next few, without waiting for more than the first.
void Take(rd_kafka_queue_t* queue, int timeout, std::vector<OwnedMessage>& messages) {
  std::array<rd_kafka_message_t*, 32> taken{};
  const ssize_t count = rd_kafka_consume_batch_queue(queue, timeout, taken.data(), timeout > 0 ? 1 : taken.size());
  messages.clear();
  for (ssize_t i = 0; i < count; ++i) messages.emplace_back(taken[i]);
}

// Having filled its queue, librdkafka looks at it again only after a second. Version 2.2 brought a setting for that.
bool HasQueueBackoff() { return rd_kafka_version() >= 0x02020000; }

// Of the calls that wake the threads that fetch, only this one has no other effect.
void WakeFetchers(rd_kafka_t* handle) {
  const auto setting = [handle](const char* name) {
    size_t size = 0;
    rd_kafka_conf_get(rd_kafka_conf(handle), name, nullptr, &size);
    std::string value(size, '\0');
    rd_kafka_conf_get(rd_kafka_conf(handle), name, value.data(), &size);
    return value;
  };
  Error(rd_kafka_sasl_set_credentials(handle, setting("sasl.username").c_str(), setting("sasl.password").c_str()))
      .reset();
}

class KafkaReader final : public Reader {
 public:
  explicit KafkaReader(std::unique_ptr<Consumer> consumer) : consumer_(std::move(consumer)) {}

  absl::StatusOr<std::vector<Batch>> Poll(Duration timeout) override {
    const Deadline deadline(timeout);
    while (true) {
      RETURN_IF_ERROR(failure_);
      auto batches = consumer_->Poll(deadline.Left(250));
      failure_ = batches.status();
      if (!batches.ok() || !batches->empty() || deadline.Passed()) return batches;
      if (consumer_->client().cluster().interrupted) return batches;
    }
  }

 private:
  std::unique_ptr<Consumer> consumer_;
  absl::Status failure_;  // lasts, since the failed poll dropped records
};

}  // namespace

absl::StatusOr<std::unique_ptr<Reader>> OpenReader(const Cluster& cluster, const std::vector<Position>& from) {
  // librdkafka wants a group's name even though nobody joins it. The topic's name keeps it under the same ACL prefix.
  const std::string group = (from.empty() ? "segue" : from[0].partition.topic) + ".readers";
  ASSIGN_OR_RETURN(auto consumer, Consumer::Open(cluster, {{"group.id", group}}, absl::StatusCode::kOutOfRange));
  // Following a partition whose leader is not yet known costs half a second.
  std::set<std::string> topics;
  for (const Position& position : from) topics.insert(position.partition.topic);
  for (const std::string& topic : topics) {
    const absl::Status found = consumer->client().LookUp(topic, 500).status();
    if (absl::IsUnavailable(found) || absl::IsCancelled(found)) break;
    RETURN_IF_ERROR(found);
  }
  RETURN_IF_ERROR(consumer->Follow(from));
  return std::make_unique<KafkaReader>(std::move(consumer));
}

// What one poll's records point into.
class Consumer::Storage {
 public:
  explicit Storage(std::shared_ptr<Client> client) : client_(std::move(client)) {}

  // A small message is copied, which lets librdkafka reuse its far larger bookkeeping while that is in the cache.
  Record Keep(OwnedMessage message) {
    Record record{message->offset,
                  {static_cast<const char*>(message->key), message->key_len},
                  {static_cast<const char*>(message->payload), message->len},
                  message->payload == nullptr};
    const size_t size = record.key.size() + record.value.size();
    if (size > kBlockBytes / 16) {
      large_.push_back(std::move(message));
      return record;
    }
    if (size > free_.size()) free_ = {blocks_.emplace_back(new char[kBlockBytes]).get(), kBlockBytes};
    record.key = Copy(record.key);
    record.value = Copy(record.value);
    return record;
  }

 private:
  static constexpr size_t kBlockBytes = 64 << 10;

  std::string_view Copy(std::string_view bytes) {
    char* copy = std::exchange(free_, free_.subspan(bytes.size())).data();
    return {copy, bytes.copy(copy, bytes.size())};
  }

  std::shared_ptr<Client> client_;  // a handle cannot be destroyed before its messages
  std::vector<OwnedMessage> large_;
  std::vector<std::unique_ptr<char[]>> blocks_;
  std::span<char> free_;
};

absl::StatusOr<std::unique_ptr<Consumer>> Consumer::Open(const Cluster& cluster, Properties properties,
                                                         absl::StatusCode gone, Rebalance rebalance) {
  properties.insert({{"isolation.level", "read_committed"},
                     {"enable.auto.commit", "false"},
                     {"enable.auto.offset.store", "false"},
                     {"auto.offset.reset", "error"},
                     {"enable.partition.eof", "true"},
                     {"fetch.wait.max.ms", "100"},
                     {"fetch.error.backoff.ms", "100"},
                     {"max.partition.fetch.bytes", "2097152"},
                     {"fetch.max.bytes", "8388608"},
                     {"queued.min.messages", "100000"},
                     {"queued.max.messages.kbytes", "32768"}});
  if (HasQueueBackoff()) properties.insert({"fetch.queue.backoff.ms", "2"});
  std::unique_ptr<Consumer> consumer(new Consumer);
  ASSIGN_OR_RETURN(consumer->client_, Client::Open(cluster, RD_KAFKA_CONSUMER, properties, [](rd_kafka_conf_t* config) {
                     rd_kafka_conf_set_rebalance_cb(config, OnRebalance);
                   }));
  consumer->client_->owner = consumer.get();
  consumer->queue_.reset(rd_kafka_queue_get_consumer(consumer->client_->get()));
  consumer->gone_ = gone;
  consumer->rebalance_ = std::move(rebalance);
  return consumer;
}

Consumer::~Consumer() {
  if (!client_) return;
  closing_ = true;
  if (offered_) rd_kafka_assign(client_->get(), nullptr);
  queue_.reset();
  rd_kafka_consumer_close(client_->get());
}

absl::Status Consumer::Follow(const std::vector<Position>& from) {
  cursors_.clear();
  for (const Position& position : from) cursors_[position.partition] = position.offset;
  offered_ = false;
  return client_->Check(rd_kafka_assign(client_->get(), ListOf(from).get()), "follow partitions");
}

absl::Status Consumer::FollowAfresh() {
  std::vector<Position> from;
  from.reserve(cursors_.size());
  for (const auto& [partition, next] : cursors_) from.push_back({partition, next});
  return Follow(from);
}

absl::StatusOr<std::vector<Batch>> Consumer::Poll(int timeout) {
  struct Lane {
    const rd_kafka_topic_t* topic;
    Batch batch;
  };
  std::vector<Lane> lanes;
  auto lane = lanes.end();
  const auto storage = std::make_shared<Storage>(client_);
  const auto add = [&](OwnedMessage message) {
    const auto matches = [&message](const Lane& other) {
      return other.topic == message->rkt && other.batch.partition.index == message->partition;
    };
    if (lane == lanes.end() || !matches(*lane)) lane = std::ranges::find_if(lanes, matches);
    if (lane == lanes.end()) {
      const auto cursor = cursors_.find(PartitionOf(*message));
      if (cursor == cursors_.end()) return;
      lane = lanes.insert(lanes.end(), {message->rkt, {cursor->first, {}, cursor->second, storage}});
    }
    Batch& batch = lane->batch;
    if (message->offset < batch.next_offset) return;
    // A partition's end is past any markers and aborted records.
    const bool is_record = message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF;
    batch.next_offset = message->offset + is_record;
    if (is_record) batch.records.push_back(storage->Keep(std::move(message)));
  };

  rebalanced_ = false;
  bool afresh = false;
  size_t bytes = 0;
  std::vector<OwnedMessage> messages;
  do {
    Take(queue_.get(), std::exchange(timeout, 0), messages);
    for (OwnedMessage& message : messages) {
      bytes += message->len + message->key_len + kRecordOverhead;
      if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        add(std::move(message));
      } else {
        ASSIGN_OR_RETURN(const bool stuck, Triage(*message));
        afresh |= stuck;
      }
    }
  } while (!messages.empty() && bytes < kPollBytes && !rebalanced_);
  if (bytes > kPollBytes / 8 && !HasQueueBackoff()) WakeFetchers(client_->get());

  std::vector<Batch> batches;
  if (rebalanced_) return batches;  // whoever gets the partitions reads these again
  for (auto& [topic, batch] : lanes) {
    if (std::exchange(cursors_[batch.partition], batch.next_offset) < batch.next_offset)
      batches.push_back(std::move(batch));
  }
  if (afresh) RETURN_IF_ERROR(FollowAfresh());
  return batches;
}

absl::StatusOr<bool> Consumer::Triage(const rd_kafka_message_t& error) const {
  const Partition partition = PartitionOf(error);
  switch (error.err) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET: {
      const auto cursor = cursors_.find(partition);
      if (cursor == cursors_.end()) return false;
      // A trim came between asking where the log starts and reading from there.
      if (cursor->second == kLogStart) return true;
      return RecordsGone(gone_, partition, cursor->second);
    }
    // librdkafka skips what it cannot decode.
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
      return absl::DataLossError("cannot decode a record of " + NameOf(partition) + ": " +
                                 rd_kafka_message_errstr(&error));
    default:
      absl::Status status = client_->Check(error.err, "read " + partition.topic, rd_kafka_message_errstr(&error));
      // librdkafka rides out an outage, during which a restarting broker may also deny knowing a topic.
      const bool passing = absl::IsUnavailable(status) || absl::IsCancelled(status) || absl::IsNotFound(status);
      if (passing && error.err != RD_KAFKA_RESP_ERR__FATAL) return false;
      return status;
  }
}

void Consumer::OnRebalance(rd_kafka_t* handle, rd_kafka_resp_err_t event, rd_kafka_topic_partition_list_t* partitions,
                           void* /*opaque*/) {
  Consumer& self = *static_cast<Consumer*>(Client::Of(handle).owner);
  self.rebalanced_ = true;
  self.offered_ = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS && !self.closing_;
  if (!self.offered_) rd_kafka_assign(handle, nullptr);
  if (self.closing_ || !self.rebalance_) return;
  self.rebalance_(self.offered_ ? partitions : nullptr);
  rd_kafka_yield(handle);
}

}  // namespace segue::kafka
