#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "common/guard.h"
#include "common/http_server.h"
#include "common/loop.h"
#include "common/settings.h"
#include "pipeline/stages.h"
#include "scorer/scorer.h"

namespace segue {

// One process's services, on Kafka if brokers are set and otherwise on the embedded log.
class Node {
 public:
  struct Services {
    bool consumer = false;
    bool manager = false;
    bool scorer = false;
  };

  // Returns once everything is listening. Waits for a broker that is not up yet, answering health checks meanwhile.
  static absl::StatusOr<std::unique_ptr<Node>> Start(Settings settings, Services services, Lifetime& lifetime);
  // Stops the lifetime, finishes the calls and commits under way, and leaves the groups.
  ~Node();

  // Null in a node without one.
  Scorer* scorer() { return scorer_.get(); }
  std::string HttpUrl() const;

 private:
  class StageRunner;

  Node(Settings settings, Lifetime& lifetime);
  absl::Status ServeHealth();
  absl::Status OpenLog();
  absl::Status Readiness() const;

  Settings settings_;
  Lifetime& lifetime_;
  std::optional<Guard> guard_;
  Metrics metrics_;
  std::unique_ptr<Log> log_;
  std::vector<std::unique_ptr<StageRunner>> runners_;
  std::unique_ptr<Scorer> scorer_;
  std::unique_ptr<HttpServer> http_;
  std::atomic<bool> started_ = false;
  std::jthread interrupter_;
};

}  // namespace segue
