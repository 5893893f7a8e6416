#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "pipeline/stage.h"

namespace segue {

// The one run loop: polls, feeds a stage, and commits its output with the input's offsets. It never undoes anything in
// memory: after an error it drops the stage, and the next step joins again and restores from the log.
class Worker {
 public:
  struct Options {
    std::function<Timestamp()> wall = WallTime;
    std::function<bool()> stopping = [] { return false; };  // cuts a restore short
    Duration trim_interval = 10 * kSecond;
  };
  struct Progress {
    size_t records = 0;
    int64_t events = 0;
    bool committed = false;
    std::chrono::steady_clock::time_point began;  // when the poll returned
    bool busy = false;                            // another step would have something to do at once
  };

  Worker(Log& log, std::function<std::unique_ptr<Stage>()> make_stage, Options options);

  // Waits up to `timeout` for input.
  absl::StatusOr<Progress> Step(Duration timeout);

  // Null before the first step and after an error.
  Stage* stage() const { return stage_.get(); }
  size_t partitions() const { return held_.size(); }

 private:
  struct Held {
    int64_t next_offset = kLogStart;
    bool moved = false;
  };
  struct DueTrim {
    int64_t offset;
    Timestamp due;
  };

  absl::StatusOr<Progress> TryStep(Duration timeout);
  absl::Status Rebalance(const Member::Polled& polled);
  absl::Status Commit(Output output);
  void TrimWhatIsDue();

  Log& log_;
  std::function<std::unique_ptr<Stage>()> make_stage_;
  Options options_;
  std::unique_ptr<Stage> stage_;
  std::unique_ptr<Member> member_;
  std::map<Partition, Held> held_;
  bool uncommitted_ = false;
  bool more_work_ = false;
  std::map<Partition, std::vector<DueTrim>> trims_;
  Timestamp last_trim_ = kNever;
};

}  // namespace segue
