#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "log/kafka_positions.h"

namespace segue::kafka {

// A member that left inside a transaction blocks its successor and every reader until the broker aborts it, which by
// default takes up to 20 s. Claiming its transactional id aborts it at once. This is only a short cut: it is the
// group's generation that stops a stale member from committing.
//
// It has a thread of its own, because a worker whose restore is blocked also holds up the next rebalance.
class Fencer {
 public:
  // `member` is the consumer of the member called `name`. All must outlive the fencer.
  Fencer(const Admin& admin, const Archive& archive, const Client& member, std::string group, std::string name);
  ~Fencer();

  // Fences those writers of the group's `last` positions, and of open transactions, that are no longer members.
  void Investigate(const std::vector<Position>& last);
  // Says that the member is at work. While it is not, the fencer looks for departed members every second.
  void Reassure() { reassured_ = std::chrono::steady_clock::now(); }

 private:
  void Run();
  absl::Status Sweep(std::set<std::string> writers);

  const Admin& admin_;
  const Archive& archive_;
  const Client& member_;
  const std::string group_;
  std::set<std::string> harmless_;  // this member and those already fenced; only the thread uses it

  std::atomic<std::chrono::steady_clock::time_point> reassured_ = std::chrono::steady_clock::now();
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::set<std::string> suspects_;
  bool asked_ = false;
  std::thread thread_;
};

}  // namespace segue::kafka
