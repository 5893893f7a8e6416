#include "log/kafka_producer.h"

#include <condition_variable>
#include <thread>

#include "base/status.h"
#include "log/rules.h"

namespace segue::kafka {
namespace {

constexpr int kWaitSlice = 100;  // milliseconds between looks at the interrupt flag

// The messages of one call. librdkafka reads their bytes in place, so it lives until the last report, even if the
// caller gives up earlier.
struct Shipment {
  struct Ticket {
    std::shared_ptr<Shipment> shipment;
    size_t index;
  };

  std::vector<Message> messages;
  std::mutex mutex;
  std::condition_variable settled;
  std::vector<int64_t> offsets;
  size_t awaited = 0;
  rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;

  bool IsSettled() const { return awaited == 0 || error != RD_KAFKA_RESP_ERR_NO_ERROR; }
};

void OnDelivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* report, void* /*opaque*/) {
  const std::unique_ptr<Shipment::Ticket> ticket(static_cast<Shipment::Ticket*>(report->_private));
  Shipment& shipment = *ticket->shipment;
  const std::lock_guard lock(shipment.mutex);
  shipment.offsets[ticket->index] = report->offset;
  --shipment.awaited;
  if (shipment.error == RD_KAFKA_RESP_ERR_NO_ERROR) {
    // A broker that recognises a retry may not say where the first copy went.
    shipment.error = !report->err && report->offset < 0 ? RD_KAFKA_RESP_ERR__NO_OFFSET : report->err;
  }
  if (shipment.IsSettled()) shipment.settled.notify_all();
}

}  // namespace

// Thread-safe.
class Producer {
 public:
  // A shared producer has a thread that serves delivery reports; otherwise the one caller does.
  static absl::StatusOr<std::unique_ptr<Producer>> Open(const Cluster& cluster, Properties properties, bool shared) {
    properties.insert({{"enable.idempotence", "true"},
                       {"linger.ms", "1"},
                       {"message.timeout.ms", "30000"},
                       {"queue.buffering.max.messages", "1000000"},
                       {"queue.buffering.max.kbytes", "262144"},
                       {"allow.auto.create.topics", "false"}});
    auto producer = std::make_unique<Producer>();
    ASSIGN_OR_RETURN(producer->client_,
                     Client::Open(cluster, RD_KAFKA_PRODUCER, properties,
                                  [](rd_kafka_conf_t* config) { rd_kafka_conf_set_dr_msg_cb(config, OnDelivery); }));
    if (shared) {
      producer->reporter_ = std::thread([self = producer.get()] {
        while (!self->closing_) rd_kafka_poll(self->client_->get(), 1000);
      });
    }
    return producer;
  }

  ~Producer() {
    if (!client_) return;
    closing_ = true;
    rd_kafka_queue_yield(Queue(rd_kafka_queue_get_main(client_->get())).get());
    if (reporter_.joinable()) reporter_.join();
    rd_kafka_purge(client_->get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    rd_kafka_flush(client_->get(), 1000);
  }

  Client& client() const { return *client_; }

  absl::StatusOr<std::shared_ptr<Shipment>> Send(std::vector<Message> messages, const Deadline& deadline) {
    RETURN_IF_ERROR(CheckSizes(messages));
    auto shipment = std::make_shared<Shipment>();
    shipment->awaited = messages.size();
    shipment->offsets.resize(messages.size());
    shipment->messages = std::move(messages);
    for (size_t index = 0; index < shipment->messages.size(); ++index) {
      Message& message = shipment->messages[index];
      rd_kafka_topic_t* topic = client_->Topic(message.to.topic);
      if (topic == nullptr || message.to.index < 0) return NoSuchTopic(NameOf(message.to));
      auto ticket = std::make_unique<Shipment::Ticket>(Shipment::Ticket{shipment, index});
      while (rd_kafka_produce(topic, message.to.index, 0, message.value ? message.value->data() : nullptr,
                              message.value ? message.value->size() : 0, message.key.data(), message.key.size(),
                              ticket.get()) != 0) {
        const rd_kafka_resp_err_t error = rd_kafka_last_error();
        if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL || deadline.Passed() || client_->cluster().interrupted) {
          return client_->Check(error, "write to " + NameOf(message.to));
        }
        rd_kafka_poll(client_->get(), 10);
      }
      std::ignore = ticket.release();  // to OnDelivery
    }
    return shipment;
  }

  absl::StatusOr<std::vector<int64_t>> Await(Shipment& shipment, const Deadline& deadline) {
    const Deadline grace(2 * kSecond);  // a write that is going well finishes even during shutdown
    std::unique_lock lock(shipment.mutex);
    while (!shipment.IsSettled()) {
      if (deadline.Passed() || (client_->cluster().interrupted && grace.Passed())) {
        return client_->Check(RD_KAFKA_RESP_ERR__TIMED_OUT, "write to " + shipment.messages[0].to.topic);
      }
      if (reporter_.joinable()) {
        shipment.settled.wait_for(lock, std::chrono::milliseconds(deadline.Left(kWaitSlice)));
      } else {
        lock.unlock();
        rd_kafka_poll(client_->get(), deadline.Left(kWaitSlice));
        lock.lock();
      }
    }
    RETURN_IF_ERROR(client_->Check(shipment.error, "write records"));
    return std::move(shipment.offsets);
  }

 private:
  std::shared_ptr<Client> client_;
  std::atomic<bool> closing_ = false;
  std::thread reporter_;
};

namespace {

class KafkaWriter final : public Writer {
 public:
  explicit KafkaWriter(const Cluster& cluster) : cluster_(cluster) {}

  // A producer never recovers from a fatal error, so it is replaced.
  absl::StatusOr<std::shared_ptr<Producer>> Healthy() {
    const std::lock_guard lock(mutex_);
    if (!producer_ || rd_kafka_fatal_error(producer_->client().get(), nullptr, 0) != RD_KAFKA_RESP_ERR_NO_ERROR) {
      ASSIGN_OR_RETURN(producer_, Producer::Open(cluster_, {}, true));
    }
    return producer_;
  }

  absl::StatusOr<std::vector<int64_t>> Append(std::vector<Message> messages, Duration timeout) override {
    const Deadline deadline(timeout);
    ASSIGN_OR_RETURN(const std::shared_ptr<Producer> producer, Healthy());
    ASSIGN_OR_RETURN(const std::shared_ptr<Shipment> shipment, producer->Send(std::move(messages), deadline));
    return producer->Await(*shipment, deadline);
  }

 private:
  const Cluster& cluster_;
  std::mutex mutex_;
  std::shared_ptr<Producer> producer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Writer>> OpenWriter(const Cluster& cluster) {
  auto writer = std::make_unique<KafkaWriter>(cluster);
  RETURN_IF_ERROR(writer->Healthy().status());
  return writer;
}

Transactor::Transactor(std::unique_ptr<Producer> producer) : producer_(std::move(producer)) {}

absl::StatusOr<std::unique_ptr<Transactor>> Transactor::Open(const Cluster& cluster, const std::string& id) {
  const Duration timeout = cluster.options.transaction_timeout;
  const Properties properties{{"transactional.id", id},
                              {"transaction.timeout.ms", std::to_string(timeout)},
                              {"message.timeout.ms", std::to_string(timeout)}};
  ASSIGN_OR_RETURN(std::unique_ptr<Producer> producer, Producer::Open(cluster, properties, false));
  return std::unique_ptr<Transactor>(new Transactor(std::move(producer)));
}

// An open transaction would hold readers up until it timed out.
Transactor::~Transactor() {
  if (open_) Error(rd_kafka_abort_transaction(producer_->client().get(), 1000)).reset();
}

absl::Status Transactor::BeginClaim(int timeout) {
  if (claiming_) return absl::OkStatus();
  // Without a list of brokers, librdkafka would put off looking for the coordinator by half a second.
  const Client& client = producer_->client();
  const rd_kafka_metadata_t* brokers = nullptr;
  RETURN_IF_ERROR(client.Check(rd_kafka_metadata(client.get(), 0, nullptr, &brokers, timeout), "list the brokers"));
  rd_kafka_metadata_destroy(brokers);
  claiming_ = true;
  const absl::Status status = Claim(0);
  return absl::IsUnavailable(status) ? absl::OkStatus() : status;
}

absl::Status Transactor::Claim(Duration timeout) {
  RETURN_IF_ERROR(BeginClaim(static_cast<int>(timeout)));
  // The broker refuses while it aborts or loads. Each new call asks again, sooner than librdkafka would by itself.
  if (!claimed_) RETURN_IF_ERROR(Resume(timeout, 200, "start transactions", rd_kafka_init_transactions));
  claimed_ = true;
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int64_t>> Transactor::Commit(std::vector<Message> herald, std::vector<Message> messages,
                                                        const PartitionList& positions, const GroupMetadata& group) {
  const Client& client = producer_->client();
  const KafkaOptions& options = client.cluster().options;
  RETURN_IF_ERROR(Claim(options.request_timeout));
  const Deadline deadline(options.transaction_timeout);
  RETURN_IF_ERROR(client.Check(Error(rd_kafka_begin_transaction(client.get())), "begin a transaction"));
  open_ = true;
  if (!herald.empty()) {
    ASSIGN_OR_RETURN(const std::shared_ptr<Shipment> first, producer_->Send(std::move(herald), deadline));
    RETURN_IF_ERROR(producer_->Await(*first, deadline).status());
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<Shipment> shipment, producer_->Send(std::move(messages), deadline));
  // This overlaps with the records' delivery. It cannot be resumed or interrupted, so it gets one bounded try.
  const int limit = static_cast<int>(options.transaction_timeout / 2);
  RETURN_IF_ERROR(
      client.Check(Error(rd_kafka_send_offsets_to_transaction(client.get(), positions.get(), group.get(), limit)),
                   "commit positions"));
  ASSIGN_OR_RETURN(std::vector<int64_t> offsets, producer_->Await(*shipment, deadline));
  RETURN_IF_ERROR(Resume(options.transaction_timeout, 2000, "commit", rd_kafka_commit_transaction));
  open_ = false;
  return offsets;
}

// Repeating one of these calls after a timeout goes on waiting for the same request. Giving up leaves the producer in
// an unknown state, which is why it is never used after an error.
absl::Status Transactor::Resume(Duration timeout, int slice, const std::string& action,
                                rd_kafka_error_t* (*call)(rd_kafka_t*, int)) {
  const Client& client = producer_->client();
  const Deadline deadline(timeout);
  while (true) {
    const Error error(call(client.get(), deadline.Left(slice)));
    const bool again = error && rd_kafka_error_is_retriable(error.get()) != 0;
    if (!again || deadline.Passed() || client.cluster().interrupted) return client.Check(error, action);
  }
}

}  // namespace segue::kafka
