#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "features/snapshot.h"
#include "segue/v1/model.pb.h"
#include "settings/table.h"

namespace segue {

struct TrainOptions {
  int64_t seed = 0;
  int history_windows = 12;  // how many snapshots the trainer is shown
};

// Declares seed, model.* and gate.*.
void Declare(SettingsTable& table, TrainOptions& options);

// The snapshots of the latest windows that had events, oldest first; never empty.
using History = std::span<const std::shared_ptr<const Snapshot>>;

// Decides which segmentation is in force: a deterministic function of the snapshots and commands it is given.
class Trainer {
 public:
  struct Step {
    std::vector<v1::Verdict> verdicts;
    std::vector<v1::Model> deployed;  // the last is now in force
    std::vector<v1::AuditEntry> audit;
  };

  explicit Trainer(const TrainOptions& options);
  ~Trainer();

  // history.back() has just closed. Judges the candidates fitted a window ago on it, then fits new ones. The first
  // model is deployed as soon as there are enough customers.
  Step CloseWindow(History history);
  // Fits and deploys at once, on however few customers. `now` is as of the latest event; `history` may be empty.
  Step Refit(History history, const Snapshot& now, const v1::Command& command);
  // Applies any command but a refit.
  Step Apply(const v1::Command& command, Timestamp as_of);
  // Older history has arrived and its windows are about to be closed again from the first: forgets the candidates and
  // lets the next model in without a contest. Versions and ids carry on. False, with no effect, while pinned.
  bool StartOver();

  // Everything the trainer remembers, in under kMaxStateBytes.
  std::string Save() const;
  // `models` are all that were deployed so far, oldest first.
  absl::Status Restore(const std::string& saved, std::vector<v1::Model> models);
  static constexpr size_t kMaxStateBytes = 850'000;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace segue
