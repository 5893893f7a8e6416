#pragma once

#include <absl/status/status.h>

#include <barrier>
#include <functional>
#include <thread>
#include <vector>

namespace segue {

// Runs the same jobs side by side, round after round. Each job keeps its thread, and with it its memory arena.
class Lanes {
 public:
  explicit Lanes(std::vector<std::function<absl::Status()>> jobs)
      : jobs_(std::move(jobs)), results_(jobs_.size()), gate_(std::ssize(jobs_)) {
    for (size_t lane = 1; lane < jobs_.size(); ++lane) {
      threads_.emplace_back([this, lane] {
        for (gate_.arrive_and_wait(); !closing_; gate_.arrive_and_wait()) Run(lane);
      });
    }
  }
  ~Lanes() {
    closing_ = true;
    gate_.arrive_and_wait();
  }

  // Runs every job once, the first on this thread, and gives the first error.
  absl::Status Round() {
    gate_.arrive_and_wait();
    Run(0);
    absl::Status status;
    for (const absl::Status& result : results_) status.Update(result);
    return status;
  }

 private:
  void Run(size_t lane) {
    results_[lane] = jobs_[lane]();
    gate_.arrive_and_wait();
  }

  const std::vector<std::function<absl::Status()>> jobs_;
  std::vector<absl::Status> results_;
  std::barrier<> gate_;
  bool closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace segue
