#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/guard.h"
#include "common/http_server.h"
#include "common/lifetime.h"
#include "common/metrics.h"
#include "common/settings.h"
#include "view/view.h"

namespace grpc {
class ServerBuilder;
class ServerContextBase;
class Status;
}  // namespace grpc

namespace segue {

// What the parts of a scorer share. All of it outlives them, and is thread-safe.
struct ScorerContext {
  const Settings& settings;
  Log& log;
  Writer& writer;
  View& view;
  const Guard& guard;
  Metrics& metrics;
  HttpServer& http;
  Lifetime& lifetime;

  // How long ago the view was last known to be in step with the consumer.
  Duration Staleness(const Moment& moment) const;
  const Timestamp started = WallTime();
};

// A gRPC service or a set of pages. It is made once the topics exist and before the view starts following the log, and
// destroyed once the lifetime has stopped and no call or page is being served.
class ScorerPart {
 public:
  virtual ~ScorerPart() = default;
  virtual void Register(grpc::ServerBuilder& /*builder*/) {}
  // The server has started, or has finished its last call.
  virtual void Started() {}
  virtual void Stopped() {}
  // Whether it has loaded what it needs beside the view. Once true, it stays so.
  virtual bool ready() const { return true; }
};

// Adds a part to every scorer. Call it to initialise a constant in the part's own file.
using PartMaker = absl::StatusOr<std::unique_ptr<ScorerPart>> (*)(ScorerContext&);
bool RegisterScorerPart(PartMaker make);

template <typename Part>
bool RegisterScorerPart() {
  return RegisterScorerPart([](ScorerContext& context) -> absl::StatusOr<std::unique_ptr<ScorerPart>> {
    return std::make_unique<Part>(context);
  });
}

// One RPC's way in: checks the caller's role and the scorer's readiness, and keeps the RPC's metrics.
class Method {
 public:
  using Clock = std::chrono::steady_clock;
  enum Readiness { kNeedsView, kAnyTime };

  Method(ScorerContext& context, std::string name, Role role, Readiness readiness = kNeedsView);

  // Admits, runs and records a call that ends when `body` returns.
  grpc::Status Serve(const grpc::ServerContextBase& call, absl::FunctionRef<absl::Status()> body);

  // The two halves, for a call that ends later. Admit gives the caller's name.
  absl::StatusOr<std::string_view> Admit(const grpc::ServerContextBase& call) const;
  grpc::Status Finish(Clock::time_point start, const absl::Status& status);

 private:
  const ScorerContext& context_;
  const Role role_;
  const Readiness readiness_;
  LatencyHistogram latency_;
  std::array<std::atomic<int64_t>, 17> calls_by_code_{};
};

}  // namespace segue
