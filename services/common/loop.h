#pragma once

#include <absl/status/status.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "common/lifetime.h"
#include "common/metrics.h"

namespace segue {

// A thread that repeats one step until the process stops. A failed step is logged, counted and tried again after a
// growing pause. FailedPrecondition, which trying again cannot cure, stops the process if the loop is `vital`.
class Loop {
 public:
  Loop(std::string name, Lifetime& lifetime, Metrics& metrics, std::function<absl::Status()> step, bool vital = true);

  // The last error, until the loop has worked again for a few seconds.
  absl::Status Health() const;

 private:
  void Run(const std::function<absl::Status()>& step, bool vital);

  const std::string name_;
  Lifetime& lifetime_;
  mutable std::mutex mutex_;
  absl::Status health_;
  std::atomic<int64_t> errors_ = 0;
  std::jthread thread_;
};

}  // namespace segue
