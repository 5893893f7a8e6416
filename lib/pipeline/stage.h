#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <string>
#include <vector>

#include "log/log.h"

namespace segue {

// What a stage wants committed together with the input it has consumed.
struct Output {
  // After the commit, and `delay` later, `partition` no longer needs the records before an offset: that of
  // messages[message], or `offset` when there is no such message.
  struct Trim {
    Partition partition;
    int64_t offset = 0;
    int message = -1;
    Duration delay = 0;
  };

  std::vector<Message> messages;
  std::vector<Trim> trims;
  int64_t events = 0;      // folded, duplicates included
  bool can_wait = false;   // the stage's state is not all in `messages` yet: commit nothing this time
  bool more_work = false;  // call again without waiting for input
};

// One step of the pipeline: records and time in, records out. It owns no thread, socket or clock, so the services,
// backtests and fault simulations all run the same code. After any error its worker throws it away.
class Stage {
 public:
  virtual ~Stage() = default;

  virtual std::string Group() const = 0;
  virtual std::vector<std::string> Inputs() const = 0;
  // Whether the input's records are of no more use once consumed.
  virtual bool TrimsInput(const Partition& input) const = 0;

  // Takes on an input partition, and names the partitions that hold its state. Restore is then given all of those.
  virtual std::vector<Partition> Assign(const Position& input, Timestamp wall) = 0;
  virtual absl::Status Restore(const Batch& /*batch*/) { return absl::OkStatus(); }
  // Whether Restore may be given several partitions at once, on threads of their own.
  virtual bool RestoresSideBySide() const { return false; }
  virtual void Revoke(const Partition& input) = 0;

  // The topics whose ends the stage wants to be told now.
  virtual std::vector<std::string> WantsEnds(Timestamp /*wall*/) { return {}; }
  virtual void ObserveEnds(const std::string& /*topic*/, const std::vector<OffsetRange>& /*partitions*/) {}

  virtual absl::Status Process(const Batch& batch, Timestamp wall, Output& output) = 0;
  // Ends a poll. Also called when it brought nothing.
  virtual absl::Status Flush(Timestamp wall, Output& output) = 0;
  // The offsets that the output's messages were given.
  virtual void Committed(const std::vector<int64_t>& /*offsets*/) {}
  // Stored with the input's offset, and handed back to Assign.
  virtual std::string Note(const Partition& /*input*/) const { return {}; }
};

}  // namespace segue
