#pragma once

#include <absl/status/status.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "base/time.h"

namespace segue {

// Tells a process's threads when to stop, and remembers why. Thread-safe.
class Lifetime {
 public:
  // Turns SIGINT and SIGTERM into Stop, and a second one into an immediate exit. Call it before starting any thread.
  static Lifetime& OfProcess();

  // The first reason is kept.
  void Stop(const absl::Status& reason = absl::OkStatus());
  bool stopping() const { return stopping_; }
  // False if it was cut short by Stop.
  bool Sleep(Duration duration) const;
  // Blocks until Stop, and gives its reason.
  absl::Status Wait() const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable stopped_;
  std::atomic<bool> stopping_ = false;
  absl::Status reason_;
};

}  // namespace segue
