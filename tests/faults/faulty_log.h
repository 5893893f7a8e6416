#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "log/log.h"

namespace segue {

enum class Fault {
  kNone,
  kRetriable,  // these three fail the call before it has any effect
  kAbortable,
  kFatal,
  kUnknownOutcome,  // the call takes effect, and then fails
};

// Mistakes that a log or a run loop could make, to show that the simulation notices them.
enum class Bug {
  kNone,
  kNoRewind,      // after an error, reading goes on from where it was
  kNoRollback,    // after an error, a stage keeps its memory (planted by the simulation)
  kOffsetBehind,  // stored positions are one too low
  kOffsetAhead,   // or one too high
  kNoFencing,     // a stale member's output is written all the same
};

// One process's view of a log, through which any call can fail. One thread only.
class FaultyLog : public Log {
 public:
  // `before` runs ahead of each call and picks its fate. It may let other processes run, which is a stall.
  FaultyLog(Log& log, std::function<Fault(bool commit)> before, Bug bug)
      : log_(log), before_(std::move(before)), bug_(bug) {}

  // From now on members do not leave their groups when destroyed, as after kill -9, but stay until Bury.
  void Die() { dead_ = true; }
  void Bury() { ghosts_.clear(); }
  int fenced_commits() const { return fenced_commits_; }

  absl::Status EnsureTopics(const std::vector<TopicSpec>& topics) override;
  absl::StatusOr<std::vector<OffsetRange>> Offsets(const std::string& topic) override;
  absl::Status Trim(const Partition& partition, int64_t offset) override;
  absl::StatusOr<std::unique_ptr<Reader>> OpenReader(const std::vector<Position>& from) override;
  absl::StatusOr<std::unique_ptr<Writer>> OpenWriter() override { return log_.OpenWriter(); }
  absl::StatusOr<std::unique_ptr<Member>> Join(const std::string& group,
                                               const std::vector<std::string>& topics) override;
  void Interrupt() override {}

 private:
  class FaultyReader;
  class FaultyMember;

  template <typename Call>
  auto Attempt(Call call, bool commit = false) -> decltype(call());

  Log& log_;
  const std::function<Fault(bool commit)> before_;
  const Bug bug_;
  bool dead_ = false;
  int fenced_commits_ = 0;
  std::vector<std::unique_ptr<Member>> ghosts_;
  std::map<Partition, int64_t> read_up_to_;
};

}  // namespace segue
