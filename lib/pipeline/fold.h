#pragma once

#include <map>
#include <memory>

#include "pipeline/shard_keeper.h"

namespace segue {

// Folds routed events into the ledgers of whichever shards it is given.
class Fold : public Stage {
 public:
  // A replay is never restored, and can do without the journal's operations.
  explicit Fold(PipelineOptions options, bool journaled = true)
      : options_(std::move(options)), topics_(options_.topics()), journaled_(journaled) {}

  std::string Group() const override { return topics_.Named("fold"); }
  std::vector<std::string> Inputs() const override { return {topics_.routed().topic}; }
  bool TrimsInput(const Partition& /*input*/) const override { return true; }

  std::vector<Partition> Assign(const Position& input, Timestamp /*wall*/) override {
    const int index = input.partition.index;
    shards_[index] = std::make_unique<ShardKeeper>(options_, index);
    if (!journaled_) shards_[index]->shard().journal().Discard();
    return {topics_.ledgers(index)};
  }
  absl::Status Restore(const Batch& batch) override { return shards_.at(batch.partition.index)->Restore(batch); }
  bool RestoresSideBySide() const override { return true; }
  void Revoke(const Partition& input) override { shards_.erase(input.index); }

  absl::Status Process(const Batch& batch, Timestamp wall, Output& output) override {
    return shards_.at(batch.partition.index)->Process(batch, wall, output);
  }
  absl::Status Flush(Timestamp wall, Output& output) override {
    for (auto& [index, shard] : shards_) shard->Flush(wall, output);
    return absl::OkStatus();
  }
  void Committed(const std::vector<int64_t>& offsets) override {
    for (auto& [index, shard] : shards_) shard->Committed(offsets);
  }

  const std::map<int, std::unique_ptr<ShardKeeper>>& shards() const { return shards_; }

 private:
  const PipelineOptions options_;
  const Topics topics_;
  const bool journaled_;
  std::map<int, std::unique_ptr<ShardKeeper>> shards_;
};

}  // namespace segue
