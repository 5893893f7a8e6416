#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <barrier>
#include <thread>
#include <vector>

namespace segue {

// Does jobs side by side, round after round. Each hand keeps its thread, and with it its memory arena, which then
// reuses what it has freed.
class Crew {
 public:
  using Job = absl::FunctionRef<absl::Status(size_t hand)>;

  explicit Crew(size_t hands) : results_(hands), gate_(static_cast<ptrdiff_t>(hands)) {
    for (size_t hand = 1; hand < hands; ++hand) {
      threads_.emplace_back([this, hand] {
        for (gate_.arrive_and_wait(); job_ != nullptr; gate_.arrive_and_wait()) Run(hand);
      });
    }
  }
  ~Crew() {
    job_ = nullptr;
    gate_.arrive_and_wait();
  }

  // Calls `job` once for each hand, the first on this thread, and gives the first error.
  absl::Status Round(Job job) {
    job_ = &job;
    gate_.arrive_and_wait();
    Run(0);
    absl::Status status;
    for (const absl::Status& result : results_) status.Update(result);
    return status;
  }

 private:
  void Run(size_t hand) {
    results_[hand] = (*job_)(hand);
    gate_.arrive_and_wait();
  }

  const Job* job_ = nullptr;
  std::vector<absl::Status> results_;
  std::barrier<> gate_;
  std::vector<std::jthread> threads_;
};

}  // namespace segue
