#pragma once

#include <optional>
#include <vector>

#include "pipeline/announcer.h"
#include "pipeline/shard.h"
#include "pipeline/stage.h"
#include "store/stored.h"

namespace segue {

// Connects one shard to its partitions: applies what is routed to it, stores its journal, and now and then restates
// all its customers so that the journal before them can be trimmed.
class ShardKeeper {
 public:
  // `options` must outlive it.
  ShardKeeper(const PipelineOptions& options, int index);

  absl::Status Restore(const Batch& batch);
  absl::Status Process(const Batch& batch, Timestamp wall, Output& output);
  void Flush(Timestamp wall, Output& output);
  void Committed(const std::vector<int64_t>& offsets);

  Shard& shard() { return shard_; }
  const wire::ShardState& state() const { return state_; }

 private:
  // Spans many commits, with live changes in between. Those are harmless to a reader who starts at its beginning:
  // a customer's restatement replaces whatever came before it.
  struct Checkpoint {
    size_t next = 0;
    size_t end = 0;
    Timestamp horizon = kNever;
    int first_message = -1;
    int64_t first_offset = 0;
    Timestamp next_erased_at = 0;  // an erasure during the checkpoint needs another
  };

  absl::Status ApplyPack(const wire::EventPack& pack, int64_t offset, Timestamp wall, Output& output);
  void ApplyTick(const wire::Tick& tick, Output& output);
  bool CheckpointIsDue(Timestamp wall) const;
  Timestamp Horizon() const;
  void ContinueCheckpoint(size_t slice, Output& output);
  // Writes the pending operations, ending with the record `last`; when there are none, only if `always`.
  void WriteJournal(wire::Journal last, bool always, Output& output);
  void Account(const wire::Journal& journal);

  const PipelineOptions& options_;
  const Topics topics_;
  const int index_;
  Shard shard_;
  wire::ShardState state_;
  Announcer announcer_;
  std::vector<Event> events_;
  bool state_changed_ = false;
  bool model_changed_ = false;
  Timestamp last_events_wall_ = kNever;

  std::optional<Checkpoint> checkpoint_;
  int64_t restored_checkpoint_start_ = 0;
  int64_t trim_before_ = 0;
  // The size of the last checkpoint, and what has been written since it began.
  size_t checkpoint_bytes_ = 0;
  size_t later_bytes_ = 0;
  size_t later_records_ = 0;
};

}  // namespace segue
