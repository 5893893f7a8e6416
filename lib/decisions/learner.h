#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decisions/desk.h"
#include "pipeline/stage.h"

namespace segue::bandit {

// Runs in every scorer, and works in the one that is assigned the learner topic. It first seals due reward windows
// through the decisions topic, so that no reward is acknowledged and then missed. Then it takes each sealed decision's
// outcome, and commits what it has learned together with how far it has got, so that each counts once.
class Learner : public Stage {
 public:
  explicit Learner(Desk& desk) : desk_(desk) {}

  std::string Group() const override { return desk_.topics().learner.topic; }
  std::vector<std::string> Inputs() const override { return {desk_.topics().learner.topic}; }
  bool TrimsInput(const Partition& /*input*/) const override { return false; }
  std::vector<Partition> Assign(const Position& input, Timestamp wall) override;
  absl::Status Restore(const Batch& batch) override;
  void Revoke(const Partition& /*input*/) override {}
  absl::Status Process(const Batch& /*batch*/, Timestamp /*wall*/, Output& /*output*/) override { return {}; }
  absl::Status Flush(Timestamp wall, Output& output) override;

 private:
  struct Track {
    Learning learning;
    Place seal_asked = kBeforeAll;
    Timestamp seal_asked_at = kNever;
  };

  void SealWhatIsDue(const Knowledge::Entry& known, Timestamp wall, Track& track);
  // Says whether there is more to do.
  bool Advance(const Knowledge::Entry& known, Learning& learning);
  Duration SaveInterval() const;
  void Save(const Knowledge& knowledge, Output& output);

  Desk& desk_;
  CheckpointReader reader_;
  wire::LearningCheckpoint checkpoint_;
  std::vector<Track> tracks_;  // by campaign; empty until the checkpoint has been loaded
  Timestamp assigned_at_ = kNever;
  Timestamp saved_at_ = kNever;
  bool unsaved_ = false;
};

}  // namespace segue::bandit
