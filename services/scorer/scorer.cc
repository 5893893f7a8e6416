#include "scorer/scorer.h"

#include <absl/synchronization/mutex.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <malloc.h>
#include <spdlog/spdlog.h>

#include <ctime>

#include "base/status.h"
#include "scorer/keep_awake.h"
#include "scorer/one_core.h"

namespace segue {
namespace {

std::vector<PartMaker>& PartMakers() {
  static std::vector<PartMaker> makers;
  return makers;
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> Credentials(const ServerOptions& options) {
  if (!options.tls()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  ASSIGN_OR_RETURN(const std::string key, ReadWholeFile(options.key_file));
  ASSIGN_OR_RETURN(const std::string chain, ReadWholeFile(options.certificate_file));
  tls.pem_key_cert_pairs.push_back({key, chain});
  if (!options.client_ca_file.empty()) {
    ASSIGN_OR_RETURN(tls.pem_root_certs, ReadWholeFile(options.client_ca_file));
    tls.client_certificate_request = GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
  }
  return grpc::SslServerCredentials(tls);
}

// A new model or ageing step empties the kept answers. This works them out again, in slices too short to delay a call,
// so that callers seldom have to.
class Refresher {
 public:
  // Says whether more remains.
  bool Step(const View& view) {
    const std::shared_ptr<const Moment> moment = view.Now();
    if (std::exchange(epoch_, moment->epoch) != moment->epoch) cursor_ = 0;
    if (!cursor_) return false;
    cursor_ = view.ledgers().Scan(*cursor_, 400, [&](const LedgerView::Customer& customer) {
      view.ledgers().AnswerFor(customer, *moment);
      return true;
    });
    return cursor_.has_value();
  }

 private:
  uint32_t epoch_ = 0;
  std::optional<LedgerView::Cursor> cursor_;
};

// A backlog passes through buffers of a hundred megabytes or more, which the allocator would keep for ever.
class HeapTrimmer {
 public:
  // Returns them to the system after a long burst of work on this thread. Doing so holds up calls for a moment.
  void Idle() {
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    const Duration busy = used.tv_sec * kSecond + used.tv_nsec / 1'000'000;
    if (busy - std::exchange(busy_when_idle_, busy) >= 250) malloc_trim(0);
  }

 private:
  Duration busy_when_idle_ = 0;
};

void SetHealth(grpc::Server& server, bool serving) {
  for (const char* service : {"", "segue.v1.Scoring"})
    server.GetHealthCheckService()->SetServingStatus(service, serving);
}

}  // namespace

bool RegisterScorerPart(PartMaker make) {
  PartMakers().push_back(make);
  return true;
}

Scorer::Scorer(const Settings& settings, Log& log, std::unique_ptr<Writer> writer, const Guard& guard, Metrics& metrics,
               HttpServer& http, Lifetime& lifetime)
    : writer_(std::move(writer)),
      view_(log, settings.pipeline),
      context_{settings, log, *writer_, view_, guard, metrics, http, lifetime} {}

absl::StatusOr<std::unique_ptr<Scorer>> Scorer::Create(const Settings& settings, Log& log, const Guard& guard,
                                                       Metrics& metrics, HttpServer& http, Lifetime& lifetime) {
  ASSIGN_OR_RETURN(auto writer, log.OpenWriter());
  return std::unique_ptr<Scorer>(new Scorer(settings, log, std::move(writer), guard, metrics, http, lifetime));
}

absl::Status Scorer::Start() {
  for (const PartMaker make : PartMakers()) {
    ASSIGN_OR_RETURN(auto part, make(context_));
    parts_.push_back(std::move(part));
  }
  RETURN_IF_ERROR(Listen());
  const auto follow = [this, refresher = Refresher(), trimmer = HeapTrimmer()]() mutable -> absl::Status {
    const bool was_ready = view_.ready();
    const absl::StatusOr<bool> news = view_.Follow(was_ready && refresher.Step(view_) ? 1 : 200);
    const absl::Status& status = news.status();
    if (!news.value_or(true)) trimmer.Idle();
    // Once ready, a scorer answers from what it has rather than stop.
    if (absl::IsFailedPrecondition(status) && !was_ready) context_.lifetime.Stop(status);
    if (was_ready || !view_.ready()) return status;
    trimmer.Idle();
    SetHealth(*server_, true);
    spdlog::info("the scorer is ready, with {} customers", view_.ledgers().size());
    return status;
  };
  follower_ = std::make_unique<Loop>("follow", context_.lifetime, context_.metrics, follow, false);
  return absl::OkStatus();
}

absl::Status Scorer::Listen() {
  const ServerOptions& options = context_.settings.server;
  ASSIGN_OR_RETURN(address_, context_.guard.ListenAddress(options.grpc));
  ASSIGN_OR_RETURN(const auto credentials, Credentials(options));
  // Debian builds abseil with its deadlock checker on, which costs a server several percent.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  TakeTurnsIfOnOneCore();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  grpc::ServerBuilder builder;
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 1024);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.SetMaxReceiveMessageSize(8 << 20);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(options.max_calls + 2).Resize(size_t{1} << 30));
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 1);
  builder.AddListeningPort(address_.ToString(), credentials, &address_.port);
  for (const auto& part : parts_) part->Register(builder);
  server_ = builder.BuildAndStart();
  if (!server_)
    return absl::FailedPreconditionError("cannot listen on " + options.grpc +
                                         ": is it in use? Choose another with --grpc");
  SetHealth(*server_, false);
  waker_ = KeepAwake(*server_, context_.lifetime);
  for (const auto& part : parts_) part->Started();
  return absl::OkStatus();
}

void Scorer::StopServing() {
  if (!server_) return;
  server_->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(3));
  for (const auto& part : parts_) part->Stopped();
}

Scorer::~Scorer() = default;

}  // namespace segue
