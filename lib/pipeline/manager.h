#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "pipeline/options.h"
#include "pipeline/stage.h"
#include "store/stored.h"
#include "train/trainer.h"

namespace segue {

// Merges the shards' samples into snapshots, gives those and operators' commands to the trainer, and publishes what it
// decides. Its input has one partition, so further copies stand by.
class Manager : public Stage {
 public:
  Manager(PipelineOptions options, TrainOptions train);

  std::string Group() const override { return topics_.Named("manage"); }
  std::vector<std::string> Inputs() const override { return {topics_.snapshots().topic}; }
  // The input is also where the trainer's history is restored from.
  bool TrimsInput(const Partition& /*input*/) const override { return false; }
  std::vector<Partition> Assign(const Position& input, Timestamp wall) override;
  absl::Status Restore(const Batch& batch) override;
  void Revoke(const Partition& /*input*/) override { memory_ = {}; }
  absl::Status Process(const Batch& batch, Timestamp wall, Output& output) override;
  absl::Status Flush(Timestamp wall, Output& output) override;

 private:
  // What the shards have sent for one tick.
  struct Gathering {
    int64_t first_offset = 0;
    std::map<Timestamp, std::vector<wire::SnapshotPart>> windows;  // by their ends
    std::vector<wire::SnapshotPart> current;
    int shards_done = 0;
  };
  struct Source {
    int64_t tick;
    int64_t first_offset;
  };
  struct Memory {
    int64_t next_offset = 0;
    std::unique_ptr<Trainer> trainer;  // made once the restore is over
    wire::ManagerState state;
    std::map<int64_t, Gathering> ticks;
    std::vector<std::shared_ptr<const Snapshot>> history;
    std::vector<Source> history_sources;
    std::set<std::string> command_ids;
    bool has_model = false;
    bool state_changed = false;
    bool trainer_changed = false;
    std::string model_for_shards;
    std::string restored_trainer;
    std::map<uint64_t, v1::Model> restored_models;
  };

  absl::Status FinishRestore();
  // Returns the tick's gathering if the record belongs to one.
  Gathering* Gather(wire::Stored& stored, int64_t offset);
  absl::Status HandleTick(const wire::Tick& tick, const Gathering& gathering, Output& output);
  absl::Status HandleCommand(const std::string& command, const Snapshot* current, Output& output);
  void Remember(std::shared_ptr<const Snapshot> snapshot, Source source);
  bool ShouldStartOver(const Snapshot& rebuilt) const;
  void Publish(const Trainer::Step& step, Output& output);
  void SendToShards(wire::Deploy deploy, Output& output);

  const PipelineOptions options_;
  const TrainOptions train_;
  const Topics topics_;
  Memory memory_;
};

}  // namespace segue
