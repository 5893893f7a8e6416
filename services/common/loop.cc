#include "common/loop.h"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/status.h"

namespace segue {

Loop::Loop(std::string name, Lifetime& lifetime, Metrics& metrics, std::function<absl::Status()> step, bool vital)
    : name_(std::move(name)),
      lifetime_(lifetime),
      thread_([this, step = std::move(step), vital] { Run(step, vital); }) {
  metrics.Add([this](MetricSink& sink) {
    const MetricSink::Labels labels = {{"stage", name_}};
    sink.Counter("stage_errors_total", "Steps that failed and were tried again.", errors_, labels);
    sink.Gauge("stage_failing", "1 while a stage keeps failing.", !Health().ok(), labels);
    sink.Gauge("stage_data_lost", "1 while a stage is stopped at records that are gone or damaged.",
               absl::IsDataLoss(Health()), labels);
  });
}

void Loop::Run(const std::function<absl::Status()>& step, bool vital) {
  pthread_setname_np(pthread_self(), name_.substr(0, 15).c_str());
  // Joining a group again succeeds for a while even when the same error is about to recur.
  constexpr Duration kProbation = 5 * kSecond;
  Duration pause = 0;
  Timestamp resumed = kNever;
  while (!lifetime_.stopping()) {
    const absl::Status status = WithContext(step(), name_);
    if (lifetime_.stopping() || (status.ok() && (pause == 0 || WallTime() - resumed < kProbation))) continue;
    {
      const std::lock_guard lock(mutex_);
      health_ = status;
    }
    pause = status.ok() ? 0 : std::clamp<Duration>(2 * pause, 50, 3 * kSecond);
    if (status.ok()) continue;
    ++errors_;
    if (vital && absl::IsFailedPrecondition(status)) return lifetime_.Stop(status);
    spdlog::log(absl::IsDataLoss(status) ? spdlog::level::err : spdlog::level::warn, "{}; trying again",
                status.ToString());
    lifetime_.Sleep(pause);
    resumed = WallTime();
  }
}

absl::Status Loop::Health() const {
  const std::lock_guard lock(mutex_);
  return health_;
}

}  // namespace segue
