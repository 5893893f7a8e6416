#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "decisions/desk.h"
#include "store/catch_up.h"

namespace segue::bandit {

// Carries records between a desk and the log. Each step may have a thread of its own, waits up to `timeout` for work,
// and can be called again after an error.
class Courier {
 public:
  Courier(Log& log, Writer& writer, Desk& desk) : log_(log), writer_(writer), desk_(desk) {}

  // Everything that has gathered in the outbox goes in one append.
  absl::Status Append(Duration timeout);
  absl::Status ReadLearned(Duration timeout);
  // Call it once has_knowledge(), which says where to begin.
  absl::Status ReadDecisions(Duration timeout);

  // Each is true from when its topic was first read to the end.
  bool has_knowledge() const { return learned_.caught_up; }
  bool has_decisions() const { return decisions_.caught_up; }

 private:
  struct Tail {
    std::unique_ptr<Reader> reader;
    int64_t next_offset = 0;
    std::optional<CatchUp> catching_up;
    std::atomic<bool> caught_up = false;
  };

  absl::Status Read(const Partition& partition, Tail& tail, Duration timeout,
                    absl::FunctionRef<absl::Status(const Batch&)> take);

  Log& log_;
  Writer& writer_;
  Desk& desk_;
  Tail learned_;
  Tail decisions_;
  CheckpointReader checkpoints_;
};

}  // namespace segue::bandit
