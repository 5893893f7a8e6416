#include "cli/connection.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <cstdlib>

#include "common/rpc.h"
#include "common/server_options.h"

namespace segue {

void Connection::Declare(Flags& flags) {
  flags.Add("--to HOST:PORT", address_,
            "The scorer's gRPC address (default: SEGUE_TO, or " + ServerOptions().grpc + ")");
  flags.Add("--token-file FILE", token_file_, "Holds a token; or set SEGUE_TOKEN");
  flags.Add("--tls", tls_, "Use TLS, trusting the system's authorities");
  flags.Add("--ca-file FILE", ca_file_, "Use TLS, trusting this authority");
  flags.Add("--certificate-file FILE", certificate_file_, "A client certificate, for mutual TLS");
  flags.Add("--key-file FILE", key_file_, "Its private key");
}

std::string Connection::Target() const {
  const char* from_environment = std::getenv("SEGUE_TO");
  return named() ? address_ : from_environment ? from_environment : ServerOptions().grpc;
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connection::Channel() {
  if (channel_) return channel_;
  RETURN_IF_ERROR(Address::Parse(Target()).status());
  if (const char* token = std::getenv("SEGUE_TOKEN")) token_ = token;
  grpc::SslCredentialsOptions tls;
  for (const auto& [path, text] : {std::pair(&token_file_, &token_),
                                   {&ca_file_, &tls.pem_root_certs},
                                   {&certificate_file_, &tls.pem_cert_chain},
                                   {&key_file_, &tls.pem_private_key}}) {
    if (path->empty()) continue;
    ASSIGN_OR_RETURN(*text, ReadWholeFile(*path));
  }
  if (token_.starts_with("\xEF\xBB\xBF")) token_.erase(0, 3);
  absl::StripAsciiWhitespace(&token_);
  if (!std::ranges::all_of(token_, absl::ascii_isgraph))
    return absl::InvalidArgumentError("a token is one word of ASCII");
  if (certificate_file_.empty() != key_file_.empty())
    return absl::InvalidArgumentError("--certificate-file and --key-file go together");

  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  const bool secure = tls_ || !ca_file_.empty() || !certificate_file_.empty();
  auto channel = grpc::CreateCustomChannel(
      Target(), secure ? grpc::SslCredentials(tls) : grpc::InsecureChannelCredentials(), arguments);
  if (!channel->WaitForConnected(std::chrono::system_clock::now() + std::chrono::seconds(3))) {
    return absl::UnavailableError(
        fmt::format("cannot reach a scorer at {}: is `segue up` running, and do the TLS options match it?", Target()));
  }
  return channel_ = std::move(channel);
}

std::unique_ptr<grpc::ClientContext> Connection::NewCall(Duration timeout) const {
  auto call = std::make_unique<grpc::ClientContext>();
  if (!token_.empty()) call->AddMetadata("authorization", "Bearer " + token_);
  if (timeout > 0) call->set_deadline(std::chrono::system_clock::now() + std::chrono::milliseconds(timeout));
  return call;
}

absl::Status Connection::Explain(const grpc::Status& status) const {
  if (status.error_code() == grpc::StatusCode::UNAUTHENTICATED) {
    return absl::UnauthenticatedError(Target() + " needs a valid token: set SEGUE_TOKEN, or use --token-file");
  }
  return status.error_code() == grpc::StatusCode::UNAVAILABLE ? WithContext(FromGrpc(status), Target())
                                                              : FromGrpc(status);
}

}  // namespace segue
