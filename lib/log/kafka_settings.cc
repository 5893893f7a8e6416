#include <yaml-cpp/yaml.h>

#include "log/kafka_log.h"
#include "settings/table.h"

namespace segue {

void Declare(SettingsTable& table, KafkaOptions& options) {
  table.Text("kafka.brokers", options.brokers, "Kafka brokers, as HOST:PORT separated by commas.");
  table.Integer("kafka.replication", options.replication, 0, 100,
                "Replicas of the topics that Segue creates. Zero means three, or every broker of a smaller cluster.");
  table.Flag("kafka.tls.enabled", options.tls, "Connect over TLS. Naming any TLS file also turns it on.");
  table.Text("kafka.tls.ca_file", options.ca_file, "PEM certificates to trust, in place of the system's.");
  table.Text("kafka.tls.certificate_file", options.certificate_file, "This client's PEM certificate, for mutual TLS.");
  table.Text("kafka.tls.key_file", options.key_file, "The PEM key of that certificate.");
  table.Secret("kafka.tls.key_password", options.key_password, "The key's password, if it has one.");
  table.Text("kafka.sasl.mechanism", options.sasl_mechanism,
             "PLAIN (the default with a user name), SCRAM-SHA-256, SCRAM-SHA-512, GSSAPI or OAUTHBEARER.");
  table.Text("kafka.sasl.username", options.sasl_username, "The SASL user.");
  table.Secret("kafka.sasl.password", options.sasl_password, "The SASL user's password.");
  table.Span("kafka.request_timeout", options.request_timeout, kSecond, 10 * kMinute,
             "How long to wait for a broker when checking, creating or trimming topics.");
  table.Span("kafka.session_timeout", options.session_timeout, kSecond, 5 * kMinute,
             "How long a dead or frozen worker keeps its partitions.");
  table.Span("kafka.transaction_timeout", options.transaction_timeout, 2 * kSecond, 15 * kMinute,
             "The longest that one commit may take.");
  table.Span("kafka.max_poll_interval", options.max_poll_interval, kSecond, kDay,
             "The longest that a live worker may spend on one step, such as a restore or a fit.");

  // Any value could be a secret, so only the names are shown.
  const auto show = [&options] {
    std::string names;
    for (const auto& [name, value] : options.properties) names += (names.empty() ? "" : ",") + name + "=(hidden)";
    return names;
  };
  const auto set = [&options](const YAML::Node& map) {
    if (!map.IsMap()) return absl::InvalidArgumentError("must be a map from librdkafka property to value");
    for (const auto& item : map) {
      if (!item.second.IsScalar()) return absl::InvalidArgumentError(item.first.Scalar() + " must have a single value");
      options.properties[item.first.Scalar()] = item.second.Scalar();
    }
    return absl::OkStatus();
  };
  table.Custom({"kafka.properties", "More librdkafka properties. Those that Segue's guarantees rest on are refused.",
                "a map from property to value", show, set});
}

}  // namespace segue
