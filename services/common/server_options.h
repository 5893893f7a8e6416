#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "settings/table.h"

namespace segue {

struct ServerOptions {
  std::string data = "segue-data";
  std::string grpc = "127.0.0.1:50051";
  std::string http = "127.0.0.1:8080";
  std::string log_level = "info";
  int max_calls = 64;

  std::string certificate_file;
  std::string key_file;
  std::string client_ca_file;

  // Each is a list of TOKEN or NAME:TOKEN, separated by commas.
  std::string read_tokens;
  std::string decide_tokens;
  std::string ingest_tokens;
  std::string admin_tokens;
  bool allow_unauthenticated = false;

  bool tls() const { return !certificate_file.empty(); }
};

void Declare(SettingsTable& table, ServerOptions& options);

struct Address {
  std::string host;  // an IPv6 address has no brackets
  int port = 0;

  static absl::StatusOr<Address> Parse(const std::string& text);
  bool IsLoopback() const;
  std::string ToString() const;
};

absl::StatusOr<std::string> ReadWholeFile(const std::string& path);

}  // namespace segue
