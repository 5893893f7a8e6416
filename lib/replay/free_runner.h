#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "pipeline/worker.h"

namespace segue {

// Steps a worker on a thread of its own, until it is stopped or fails.
class FreeRunner {
 public:
  explicit FreeRunner(Worker& worker) : thread_([this, &worker](const std::stop_token& stop) { Run(worker, stop); }) {}

  // Returns once the worker has read this many records.
  absl::Status AwaitRecords(int64_t count) {
    std::unique_lock lock(mutex_);
    stepped_.wait(lock, [&] { return records_ >= count || !status_.ok(); });
    return status_;
  }

  absl::Status Stop() {
    thread_ = {};
    return status_;
  }

 private:
  void Run(Worker& worker, const std::stop_token& stop) {
    while (!stop.stop_requested() && status_.ok()) {
      const absl::StatusOr<Worker::Progress> step = worker.Step(1);
      const std::lock_guard lock(mutex_);
      status_ = step.status();
      if (step.ok()) records_ += static_cast<int64_t>(step->records);
      stepped_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable stepped_;
  int64_t records_ = 0;
  absl::Status status_;
  std::jthread thread_;
};

}  // namespace segue
