#pragma once

#include <grpcpp/server_context.h>

#include "scorer/part.h"

namespace segue {

// An error once there is no point in going on with a call.
inline absl::Status StillWanted(const ScorerContext& context, const grpc::ServerContext& call) {
  if (context.lifetime.stopping()) return absl::UnavailableError("the scorer is stopping");
  return call.IsCancelled() ? absl::CancelledError("the caller has gone") : absl::OkStatus();
}

// Waits for as long as the caller does.
inline absl::Status WaitForView(const ScorerContext& context, const grpc::ServerContext& call,
                                absl::FunctionRef<bool(const View::State&)> condition) {
  absl::Status status;
  while (status.ok() && !context.view.WaitUntil(condition, 100)) status = StillWanted(context, call);
  return status;
}

// How long a call waits for the log to take its records.
inline constexpr Duration kAppendTimeout = 15 * kSecond;

}  // namespace segue
