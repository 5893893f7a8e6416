#include "log/kafka_client.h"

#include <absl/strings/ascii.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/status.h"

namespace segue::kafka {
namespace {

// Exactly-once delivery rests on these, or they have a setting of their own.
constexpr std::array kReserved{"acks",
                               "allow.auto.create.topics",
                               "auto.offset.reset",
                               "client.id",
                               "enable.auto.commit",
                               "enable.idempotence",
                               "enable.partition.eof",
                               "group.id",
                               "group.instance.id",
                               "group.protocol",
                               "isolation.level",
                               "partition.assignment.strategy",
                               "request.required.acks",
                               "transactional.id"};

Properties CommonProperties(const KafkaOptions& options) {
  const bool tls =
      options.tls || !options.ca_file.empty() || !options.certificate_file.empty() || !options.key_file.empty();
  const bool sasl = !options.sasl_mechanism.empty() || !options.sasl_username.empty() || !options.sasl_password.empty();
  Properties properties{
      {"bootstrap.servers", options.brokers},
      {"client.id", "segue"},
      {"log_level", "4"},
      {"log.connection.close", "false"},
      {"socket.nagle.disable", "true"},
      {"socket.keepalive.enable", "true"},
      {"reconnect.backoff.max.ms", "1000"},
      {"retry.backoff.ms", "10"},
      {"topic.metadata.propagation.max.ms", "5000"},
      {"security.protocol", sasl ? (tls ? "sasl_ssl" : "sasl_plaintext") : (tls ? "ssl" : "plaintext")},
      {"ssl.endpoint.identification.algorithm", "https"},
      {"ssl.ca.location", options.ca_file},
      {"ssl.certificate.location", options.certificate_file},
      {"ssl.key.location", options.key_file},
      {"ssl.key.password", options.key_password},
      {"sasl.mechanism",
       sasl && options.sasl_mechanism.empty() ? "PLAIN" : absl::AsciiStrToUpper(options.sasl_mechanism)},
      {"sasl.username", options.sasl_username},
      {"sasl.password", options.sasl_password},
  };
  std::erase_if(properties, [](const auto& property) { return property.second.empty(); });
  return properties;
}

absl::Status Apply(const Properties& properties, rd_kafka_conf_t* config) {
  for (const auto& [name, value] : properties) {
    // librdkafka's own message would quote the value, which may be a secret.
    std::array<char, 256> unused{};
    const rd_kafka_conf_res_t result =
        rd_kafka_conf_set(config, name.c_str(), value.c_str(), unused.data(), unused.size());
    if (result == RD_KAFKA_CONF_OK) continue;
    return absl::InvalidArgumentError(
        fmt::format("librdkafka {} {} the property {}", rd_kafka_version_str(),
                    result == RD_KAFKA_CONF_UNKNOWN ? "does not know" : "does not accept the value of", name));
  }
  return absl::OkStatus();
}

absl::StatusCode CodeOf(rd_kafka_resp_err_t error) {
  switch (error) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return absl::StatusCode::kPermissionDenied;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
      return absl::StatusCode::kNotFound;
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      return absl::StatusCode::kOutOfRange;
    case RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR__MAX_POLL_EXCEEDED:
      return absl::StatusCode::kAborted;
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
      return absl::StatusCode::kInvalidArgument;
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR:
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
      return absl::StatusCode::kFailedPrecondition;
    default:
      return absl::StatusCode::kUnavailable;
  }
}

}  // namespace

PartitionList ListOf(const std::vector<Position>& positions) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(positions.size())));
  for (const Position& position : positions) {
    rd_kafka_topic_partition_list_add(list.get(), position.partition.topic.c_str(), position.partition.index)->offset =
        position.offset == kLogStart ? RD_KAFKA_OFFSET_BEGINNING : position.offset;
  }
  return list;
}

Deadline::Deadline(Duration timeout)
    : end_(std::chrono::steady_clock::now() + std::chrono::milliseconds(std::min(timeout, 365 * kDay))) {}

int Deadline::Left(int most) const {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(end_ - std::chrono::steady_clock::now());
  return static_cast<int>(std::clamp<int64_t>(left.count(), 0, most));
}

absl::StatusOr<std::shared_ptr<Client>> Client::Open(const Cluster& cluster, rd_kafka_type_t type,
                                                     const Properties& properties, void (*prepare)(rd_kafka_conf_t*)) {
  for (const char* name : kReserved) {
    if (!cluster.options.properties.contains(name) &&
        !cluster.options.properties.contains(std::string("topic.") + name))
      continue;
    return absl::InvalidArgumentError(fmt::format("kafka.properties cannot set {}: Segue depends on its value", name));
  }
  std::shared_ptr<Client> client(new Client(cluster));
  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> config(rd_kafka_conf_new());
  RETURN_IF_ERROR(Apply(CommonProperties(cluster.options), config.get()));
  RETURN_IF_ERROR(Apply(properties, config.get()));
  RETURN_IF_ERROR(Apply(cluster.options.properties, config.get()));
  rd_kafka_conf_set_opaque(config.get(), client.get());
  rd_kafka_conf_set_log_cb(config.get(), OnLog);
  if (prepare != nullptr) prepare(config.get());

  std::array<char, 512> reason{};
  client->handle_.reset(rd_kafka_new(type, config.get(), reason.data(), reason.size()));
  if (!client->handle_) return absl::InvalidArgumentError(fmt::format("cannot set up Kafka: {}", reason.data()));
  std::ignore = config.release();  // the handle owns it now
  return client;
}

rd_kafka_topic_t* Client::Topic(const std::string& name) {
  const std::lock_guard lock(topics_mutex_);
  auto& topic = topics_[name];
  if (!topic) topic.reset(rd_kafka_topic_new(get(), name.c_str(), nullptr));
  return topic.get();
}

absl::StatusOr<Client::Shape> Client::LookUp(const std::string& topic, int timeout) {
  rd_kafka_topic_t* handle = Topic(topic);
  if (handle == nullptr) return absl::InvalidArgumentError("\"" + topic + "\" is not a valid topic name");
  const rd_kafka_metadata_t* raw = nullptr;
  const std::string action = "look up the topic " + topic;
  RETURN_IF_ERROR(Check(rd_kafka_metadata(get(), 0, handle, &raw, timeout), action));
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(raw);
  if (metadata->topic_cnt != 1 || metadata->broker_cnt == 0) return Check(RD_KAFKA_RESP_ERR__PARTIAL, action);
  if (metadata->topics[0].err != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
    RETURN_IF_ERROR(Check(metadata->topics[0].err, action));
  }
  return Shape{metadata->topics[0].partition_cnt, metadata->broker_cnt};
}

absl::Status Client::Check(rd_kafka_resp_err_t code, const std::string& action, const char* detail) const {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return absl::OkStatus();
  std::string text = fmt::format("cannot {} on Kafka at {}: {}", action, cluster_.options.brokers,
                                 detail != nullptr && *detail != 0 ? detail : rd_kafka_err2str(code));
  if (CodeOf(code) != absl::StatusCode::kUnavailable) return {CodeOf(code), text};
  if (cluster_.interrupted) return absl::CancelledError(text);
  const std::lock_guard lock(complaint_mutex_);
  if (!complaint_.empty()) text += "; the connection last said: " + complaint_;
  return absl::UnavailableError(text);
}

absl::Status Client::Check(const Error& error, const std::string& action) const {
  return error ? Check(rd_kafka_error_code(error.get()), action, rd_kafka_error_string(error.get())) : absl::OkStatus();
}

absl::Status Client::Retry(Duration timeout, absl::FunctionRef<absl::Status(int)> attempt) const {
  const Deadline deadline(timeout);
  while (true) {
    absl::Status status = attempt(2000);
    if (!absl::IsUnavailable(status) || deadline.Passed()) return status;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

void Client::OnLog(const rd_kafka_t* handle, int level, const char* facility, const char* text) {
  const std::string_view kind = facility;
  if (kind == "CONFWARN" || kind == "ERROR") return;  // a property meant for the other kind of client; a repeat of FAIL
  if (kind == "FAIL") {
    Client& client = Of(handle);
    std::string complaint = text;
    if (complaint.find("SCRAM") != std::string::npos && rd_kafka_version() < 0x020601ff) {
      complaint +=
          fmt::format(" (SCRAM with Kafka 4 needs librdkafka 2.6.1 or later, and this is {})", rd_kafka_version_str());
    }
    const std::lock_guard lock(client.complaint_mutex_);
    client.complaint_ = std::move(complaint);
  }
  // A producer is often told to ask again for its id, and the call that gives up reports the reason.
  spdlog::log(level <= 4 && kind != "GETPID" ? spdlog::level::warn : spdlog::level::debug, "kafka: {}", text);
}

}  // namespace segue::kafka
