#include "common/server_options.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <sstream>

namespace segue {

void Declare(SettingsTable& table, ServerOptions& options) {
  table.Text("server.data", options.data, "The folder of the embedded log, used when no broker is named.");
  table.Text("server.grpc", options.grpc, "Where the scorer listens for gRPC. Port 0 takes any free one.");
  table.Text(
      "server.http", options.http,
      "Where metrics, health checks and the console are served. A consumer defaults to port 8081, a manager to 8082.");
  table.Choice<std::string>("server.log_level", options.log_level,
                            {{"debug", "debug"}, {"info", "info"}, {"warning", "warning"}, {"error", "error"}},
                            "The least severe messages to log.");
  table.Integer("server.max_calls", options.max_calls, 4, 4096,
                "The most slow calls (ingest, exports, watches) at once; half may be streams. More are refused.");
  table.Text("tls.certificate_file", options.certificate_file,
             "A PEM certificate chain. It turns on TLS for gRPC and HTTP.");
  table.Text("tls.key_file", options.key_file, "The certificate's PEM private key.");
  table.Text("tls.client_ca_file", options.client_ca_file, "Requires client certificates signed by this authority.");
  const std::string form = " Each is TOKEN or NAME:TOKEN, separated by commas.";
  table.Secret("auth.read_tokens", options.read_tokens,
               "Tokens that may read segments, metrics and the console." + form);
  table.Secret("auth.decide_tokens", options.decide_tokens,
               "Tokens that may ask for decisions and report rewards." + form);
  table.Secret("auth.ingest_tokens", options.ingest_tokens, "Tokens that may send events, erasures among them." + form);
  table.Secret("auth.admin_tokens", options.admin_tokens, "Tokens that may do everything." + form);
  table.Flag("auth.allow_unauthenticated", options.allow_unauthenticated,
             "Lets a listener beyond loopback run with neither tokens nor client certificates.");
}

absl::StatusOr<Address> Address::Parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  Address address{text.substr(0, colon)};
  if (colon == std::string::npos || colon == 0 || !absl::SimpleAtoi(text.substr(colon + 1), &address.port) ||
      address.port < 0 || address.port > 65535) {
    return absl::InvalidArgumentError(fmt::format("\"{}\" is not HOST:PORT, such as 127.0.0.1:50051", text));
  }
  if (address.host.starts_with('[') && address.host.ends_with(']')) address.host = address.host.substr(1, colon - 2);
  return address;
}

bool Address::IsLoopback() const {
  in_addr ip{};
  return host == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &ip) == 1 && ntohl(ip.s_addr) >> 24 == 127);
}

std::string Address::ToString() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

absl::StatusOr<std::string> ReadWholeFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return absl::NotFoundError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  return (std::ostringstream() << file.rdbuf()).str();
}

}  // namespace segue
