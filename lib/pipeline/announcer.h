#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "model/model.h"
#include "pipeline/options.h"
#include "pipeline/shard.h"
#include "pipeline/stage.h"
#include "segue/v1/records.pb.h"
#include "store/stored.h"

namespace segue {

// Announces one shard's moves between segments. It compares each customer's segment with the one last announced, so
// whatever it misses while history loads or after a restart is made up by the next sweep over all customers.
class Announcer {
 public:
  // `state` is the part of the shard's stored state that it keeps.
  Announcer(const PipelineOptions& options, int shard_index, Shard& shard, wire::ShardState& state);

  absl::Status SetModel(const std::string& serialised);
  // Empty when there is none.
  std::string SerialisedModel() const;
  // The customers changed since the last call to Advance wait until the load has settled. Live ones need not.
  void HistoryArrived();
  void Settled(int64_t offset);
  void Erased(const std::string& customer_id, SegmentId announced, Output& output);

  // Does a bounded amount of work, and says whether its part of the shard's state changed.
  bool Advance(Timestamp wall, Output& output);

 private:
  // A customer who has only just crossed a border.
  struct Waverer {
    SegmentId segment;
    v1::Change::Cause cause;
    Timestamp since;
    Timestamp since_wall;
  };
  struct Sweep {
    size_t next = 0;
    Timestamp step = kNever;
    int64_t settled_offset = 0;
  };

  void AnnounceLongWaverers(Timestamp wall, Output& output);
  bool ContinueSweep(Timestamp wall, Output& output);
  void Check(uint32_t position, v1::Change::Cause cause, Timestamp wall, Output& output);
  void Emit(std::string_view customer_id, SegmentId from, SegmentId to, v1::Change::Cause cause, Output& output) const;
  void EmitCurrent(std::string_view customer_id, SegmentId segment, Output& output) const;

  const PipelineOptions& options_;
  const Partition changes_;
  const Partition segments_;
  Shard& shard_;
  wire::ShardState& state_;
  std::shared_ptr<const Model> model_;
  std::optional<Sweep> sweep_;
  Timestamp swept_step_ = kNever;
  Timestamp waverers_checked_ = kNever;
  absl::flat_hash_map<uint32_t, Waverer> waverers_;
  std::set<uint32_t> deferred_;  // changed by history that is still loading
  bool just_settled_ = false;
};

}  // namespace segue
