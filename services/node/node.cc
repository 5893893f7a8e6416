#include "node/node.h"

#include <spdlog/spdlog.h>

#include "base/status.h"
#include "log/embedded_log.h"
#include "pipeline/deployment.h"
#include "pipeline/worker.h"

namespace segue {

// A worker on a thread of its own, with its metrics.
class Node::StageRunner {
 public:
  StageRunner(const StageMaker& stage, Log& log, Lifetime& lifetime, Metrics& metrics)
      : worker_(log, stage.make, {.stopping = [&lifetime] { return lifetime.stopping(); }}),
        loop_(stage.name, lifetime, metrics, [this] { return Step(); }) {
    metrics.Add(
        [this, folds = stage.name == "fold", labels = MetricSink::Labels{{"stage", stage.name}}](MetricSink& sink) {
          sink.Counter("stage_records_total", "Records that the stage has read.", records_, labels);
          if (folds) sink.Counter("folded_events_total", "Events that this process has folded and committed.", events_);
          sink.Gauge("stage_partitions", "Input partitions that the stage holds; 0 while it stands by.", partitions_,
                     labels);
          sink.Histogram("stage_commit_duration_seconds",
                         "Time from reading records to having committed their effects.", commits_, labels);
        });
  }

  absl::Status Health() const { return loop_.Health(); }

 private:
  absl::Status Step() {
    const absl::StatusOr<Worker::Progress> progress = worker_.Step(100);
    partitions_ = worker_.partitions();
    RETURN_IF_ERROR(progress.status());
    records_ += progress->records;
    events_ += progress->events;
    if (progress->committed) commits_.Observe(std::chrono::steady_clock::now() - progress->began);
    return absl::OkStatus();
  }

  Worker worker_;
  std::atomic<size_t> records_ = 0;
  std::atomic<int64_t> events_ = 0;
  std::atomic<size_t> partitions_ = 0;
  LatencyHistogram commits_;
  Loop loop_;
};

Node::Node(Settings settings, Lifetime& lifetime) : settings_(std::move(settings)), lifetime_(lifetime) {}

absl::StatusOr<std::unique_ptr<Node>> Node::Start(Settings given, Services services, Lifetime& lifetime) {
  if (!given.on_kafka() || !services.consumer) given.input.topics.clear();
  std::unique_ptr<Node> node(new Node(std::move(given), lifetime));
  const Settings& settings = node->settings_;
  spdlog::set_level(spdlog::level::from_str(settings.server.log_level));
  ASSIGN_OR_RETURN(node->guard_, Guard::Create(settings.server));
  if (services.scorer) RETURN_IF_ERROR(node->guard_->ListenAddress(settings.server.grpc).status());
  RETURN_IF_ERROR(node->ServeHealth());
  RETURN_IF_ERROR(node->OpenLog());
  std::vector<StageMaker> stages;
  if (services.consumer) {
    ASSIGN_OR_RETURN(stages, ConsumerStages(*node->log_, settings.pipeline, settings.input));
  }
  if (services.manager) stages.push_back(ManagerStage(settings.pipeline, settings.train));

  if (services.scorer) {
    ASSIGN_OR_RETURN(node->scorer_,
                     Scorer::Create(settings, *node->log_, *node->guard_, node->metrics_, *node->http_, lifetime));
    RETURN_IF_ERROR(node->scorer_->Start());
    spdlog::info("serving gRPC on {}", node->scorer_->address().ToString());
  }
  for (const StageMaker& stage : stages)
    node->runners_.push_back(std::make_unique<StageRunner>(stage, *node->log_, lifetime, node->metrics_));
  node->started_ = true;
  return node;
}

absl::Status Node::ServeHealth() {
  ASSIGN_OR_RETURN(http_, HttpServer::Start(settings_.server, *guard_));
  using Page = HttpServer::Page;
  http_->Serve("/healthz", std::nullopt, [](const auto&) { return Page{"ok\n"}; });
  http_->Serve("/readyz", std::nullopt, [this](const auto&) -> absl::StatusOr<Page> {
    RETURN_IF_ERROR(Readiness());
    return Page{"ready\n"};
  });
  http_->Serve("/metrics", Role::kRead,
               [this](const auto&) { return Page{metrics_.Scrape(), "text/plain; version=0.0.4; charset=utf-8"}; });
  metrics_.Add([this](MetricSink& sink) {
    sink.Gauge("build_info", "Always 1.", 1, {{"version", SEGUE_VERSION}});
    sink.Gauge("ready", "1 when /readyz succeeds.", Readiness().ok());
  });
  spdlog::info("serving HTTP on {}", HttpUrl());
  return absl::OkStatus();
}

absl::Status Node::OpenLog() {
  ASSIGN_OR_RETURN(log_, settings_.on_kafka() ? OpenKafkaLog(settings_.kafka) : OpenEmbeddedLog(settings_.server.data));
  // A stop gives what is under way a moment to finish, and then cuts short any wait for an unreachable log.
  interrupter_ = std::jthread([this](const std::stop_token& destroying) {
    lifetime_.Wait().IgnoreError();
    for (int waited = 0; started_ && waited < 300 && !destroying.stop_requested(); ++waited) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    log_->Interrupt();
  });
  while (true) {
    absl::Status status = OpenDeployment(*log_, settings_.pipeline, settings_.input);
    if (lifetime_.stopping()) return absl::CancelledError("stopped while starting");
    if (!absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status)) return status;
    spdlog::warn("waiting for the log: {}", std::string(status.message()));
    lifetime_.Sleep(kSecond);
  }
}

absl::Status Node::Readiness() const {
  if (!started_ || lifetime_.stopping()) return absl::UnavailableError(started_ ? "stopping" : "waiting for the log");
  // A scorer stays ready whatever becomes of the stages beside it.
  if (scorer_) return scorer_->ready() ? absl::OkStatus() : absl::UnavailableError("loading customers");
  for (const auto& runner : runners_) {
    if (!runner->Health().ok()) return absl::UnavailableError("a stage is failing: see the log");
  }
  return absl::OkStatus();
}

std::string Node::HttpUrl() const {
  return (settings_.server.tls() ? "https://" : "http://") + http_->address().ToString();
}

Node::~Node() {
  lifetime_.Stop();
  if (scorer_) scorer_->StopServing();
  http_.reset();
  runners_.clear();
  scorer_.reset();
}

}  // namespace segue
