#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "features/snapshot.h"
#include "segue/v1/model.pb.h"
#include "train/options.h"
#include "train/sample.h"

namespace segue {

// Decides which segmentation is in force: a deterministic function of the snapshots and commands it is given.
class Trainer {
 public:
  struct Seconds {
    double fit = 0, judge = 0, drift = 0, describe = 0;
  };

  struct Step {
    std::vector<v1::Verdict> verdicts;
    std::vector<v1::Model> deployed;  // the last is now in force
    std::vector<v1::AuditEntry> audit;
    Seconds seconds;  // measured, so the one part that varies between runs
  };

  explicit Trainer(const TrainOptions& options);
  ~Trainer();

  // history.back() has just closed. Judges the candidates fitted a window ago on it, then fits new ones. The first
  // model is deployed as soon as there is a customer.
  Step CloseWindow(History history);
  // Fits and deploys at once, on however few customers. `now` is as of the latest event; `history` may be empty.
  // Refused while pinned.
  Step Refit(History history, const Snapshot& now, const v1::Command& command);
  // Applies any command but a refit.
  Step Apply(const v1::Command& command, Timestamp as_of);
  // For a report as of the latest event: deploys the model in force again, with the profiles, names and notices of
  // `now`. Nobody changes segment, unless it was a stopgap for far fewer. Does nothing without a model or customers.
  Step Refresh(const Snapshot& now);
  // Older history has arrived and its windows are about to be closed again from the first: forgets the candidates and
  // lets the next model in without a contest. Versions and ids carry on. False, with no effect, while pinned.
  bool StartOver();

  bool pinned() const;
  // The model that awaits approval, without a version; null if there is none.
  const v1::Model* proposal() const;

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
