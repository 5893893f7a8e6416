#pragma once

#include <absl/status/status.h>
#include <google/protobuf/timestamp.pb.h>
#include <grpcpp/support/status.h>

#include <string>

#include "base/time.h"

// Conversions at the edge of gRPC, for servers and clients.
namespace segue {

inline grpc::Status ToGrpc(const absl::Status& status) {
  return status.ok() ? grpc::Status::OK
                     : grpc::Status(static_cast<grpc::StatusCode>(status.code()), std::string(status.message()));
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

// kNever leaves the field unset.
template <typename Message>
void SetTime(Message& message, google::protobuf::Timestamp* (Message::*field)(), Timestamp time) {
  if (time == kNever) return;
  google::protobuf::Timestamp& out = *(message.*field)();
  out.set_seconds(FloorTo(time, kSecond) / kSecond);
  out.set_nanos(static_cast<int>(time - FloorTo(time, kSecond)) * 1'000'000);
}

inline Timestamp ToMillis(const google::protobuf::Timestamp& time) {
  return time.seconds() * kSecond + time.nanos() / 1'000'000;
}

}  // namespace segue
