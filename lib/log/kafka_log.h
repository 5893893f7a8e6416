#pragma once

#include <map>
#include <memory>
#include <string>

#include "log/log.h"

namespace segue {

class SettingsTable;

struct KafkaOptions {
  std::string brokers;  // HOST:PORT, separated by commas
  int replication = 0;  // of new topics; zero is three, or every broker of a smaller cluster

  bool tls = false;  // implied by any of the files
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;
  std::string key_password;

  std::string sasl_mechanism;  // PLAIN when only a user name is given
  std::string sasl_username;
  std::string sasl_password;

  Duration request_timeout = 15 * kSecond;
  Duration session_timeout = 6 * kSecond;  // the least that a broker allows by default
  Duration transaction_timeout = 10 * kSecond;
  Duration max_poll_interval = 30 * kMinute;

  std::map<std::string, std::string> properties;  // for librdkafka
};

void Declare(SettingsTable& table, KafkaOptions& options);

// Checks the options, but does not wait for a broker. Calls that need one return Unavailable after the request timeout.
absl::StatusOr<std::unique_ptr<Log>> OpenKafkaLog(const KafkaOptions& options);

}  // namespace segue
