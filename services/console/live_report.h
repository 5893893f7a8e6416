#pragma once

#include <mutex>
#include <string>

#include "view/view.h"

namespace segue {

// The report on a scorer's view. Its cost is bounded whatever the number of customers, and however many ask: it counts
// a sample, and an answer is kept for many times as long as it took. Thread-safe.
class LiveReport {
 public:
  explicit LiveReport(const View& view) : view_(view) {}

  std::string Json();

 private:
  const View& view_;
  std::mutex mutex_;
  std::string json_;
  Timestamp kept_until_ = kNever;
};

}  // namespace segue
