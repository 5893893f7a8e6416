#include "scorer/part.h"

#include <grpcpp/server_context.h>

#include <algorithm>

#include "base/status.h"
#include "common/rpc.h"

namespace segue {

Duration ScorerContext::Staleness(const Moment& moment) const {
  return std::max<Duration>(0, WallTime() - (moment.fresh_at == kNever ? started : moment.fresh_at));
}

Method::Method(ScorerContext& context, std::string name, Role role, Readiness readiness)
    : context_(context), role_(role), readiness_(readiness) {
  context.metrics.Add([this, name = std::move(name)](MetricSink& sink) {
    sink.Histogram("rpc_duration_seconds", "Time spent handling calls.", latency_, {{"method", name}});
    for (size_t code = 0; code < calls_by_code_.size(); ++code) {
      if (code != 0 && calls_by_code_[code] == 0) continue;
      sink.Counter("rpc_calls_total", "Finished calls, by gRPC status.", calls_by_code_[code],
                   {{"method", name}, {"code", absl::StatusCodeToString(static_cast<absl::StatusCode>(code))}});
    }
  });
}

absl::StatusOr<std::string_view> Method::Admit(const grpc::ServerContextBase& call) const {
  std::string_view caller;
  if (context_.guard.has_tokens()) {
    const auto& metadata = call.client_metadata();
    const auto header = metadata.find("authorization");
    const std::string_view authorization =
        header == metadata.end() ? "" : std::string_view(header->second.data(), header->second.size());
    ASSIGN_OR_RETURN(caller, context_.guard.Admit(authorization, role_));
  }
  if (readiness_ == kNeedsView && !context_.view.ready())
    return absl::UnavailableError("the scorer is still loading its customers");
  return caller;
}

grpc::Status Method::Finish(Clock::time_point start, const absl::Status& status) {
  latency_.Observe(Clock::now() - start);
  calls_by_code_[static_cast<int>(status.code())].fetch_add(1, std::memory_order_relaxed);
  return ToGrpc(status);
}

grpc::Status Method::Serve(const grpc::ServerContextBase& call, absl::FunctionRef<absl::Status()> body) {
  const Clock::time_point start = Clock::now();
  const auto caller = Admit(call);
  return Finish(start, caller.ok() ? body() : caller.status());
}

}  // namespace segue
