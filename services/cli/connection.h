#pragma once

#include <absl/status/statusor.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <string>

#include "base/status.h"
#include "base/time.h"
#include "cli/command.h"

namespace segue {

// --to and the options that go with it: a command's way to a scorer.
class Connection {
 public:
  void Declare(Flags& flags);
  bool named() const { return !address_.empty(); }

  // Waits a few seconds for a scorer that is still starting.
  absl::StatusOr<std::shared_ptr<grpc::Channel>> Channel();
  // Carries the token. A timeout of zero waits for ever.
  std::unique_ptr<grpc::ClientContext> NewCall(Duration timeout = 30 * kSecond) const;
  absl::Status Explain(const grpc::Status& status) const;

  // As in Call<v1::Scoring>(&v1::Scoring::Stub::GetSegment, request).
  template <typename Service, typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Service::Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                                const Request& request, Duration timeout = 30 * kSecond) {
    ASSIGN_OR_RETURN(const auto channel, Channel());
    Response response;
    RETURN_IF_ERROR(Explain((Service::NewStub(channel).get()->*method)(NewCall(timeout).get(), request, &response)));
    return response;
  }

 private:
  std::string Target() const;

  std::string address_;
  std::string token_file_;
  std::string token_;
  bool tls_ = false;
  std::string ca_file_;
  std::string certificate_file_;
  std::string key_file_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace segue
