#pragma once

#include <future>
#include <optional>
#include <vector>

#include "gate/gate.h"
#include "segue/v1/trainer.pb.h"
#include "train/catalog.h"
#include "train/exam.h"
#include "train/trainer.h"

namespace segue {

// The trainer's work on one snapshot, history.back(), which has at least one row. Each public method is a whole cycle.
class Cycle {
 public:
  // With `closing`, CloseWindow is to follow.
  Cycle(History history, const TrainOptions& options, v1::TrainerState& memory, Catalog& catalog, Trainer::Step& step,
        bool closing = false);

  // Completes `verdict`, but for its sentence.
  void CloseWindow(v1::Verdict& verdict);
  // Returns whether there was anything to fit on.
  bool Refit();
  void Refresh();

 private:
  struct Entrant {
    v1::Candidate candidate;
    Exam::Marks marks;
    v1::Contender contender;
  };

  bool NeedsFirstModel() const;
  std::future<std::vector<v1::Candidate>> FitAhead() const;
  std::vector<v1::Candidate> FitCandidates();
  // Best first. Grades the incumbent too.
  std::vector<Entrant> JudgeAll(std::vector<v1::Candidate> candidates, const GateRule& rule);
  bool IsCalm() const;
  void Contest(std::vector<v1::Candidate> candidates, v1::Verdict& verdict);
  bool DeployUncontested(v1::Model::Cause cause);
  void Deploy(Entrant entrant, v1::Model::Cause cause);
  v1::Model DraftOf(const Entrant& entrant);
  void ScoreInHindsight(v1::Verdict& verdict);
  bool WantsCandidates(v1::Verdict& verdict) const;
  v1::Model Described(bool& renamed);
  void KeepDescriptionTrue(v1::Verdict& verdict);

  History history_;
  const TrainOptions& options_;
  v1::TrainerState& memory_;
  Catalog& catalog_;
  Trainer::Step& step_;
  uint64_t seed_;
  // The segmenter to improve on; none if the next model enters without a contest.
  std::optional<v1::Segmenter> incumbent_;
  std::future<std::vector<v1::Candidate>> fitted_ahead_;  // against `incumbent_`, if valid
  Exam exam_;
  Exam::Marks marks_;  // of the segmenter in force
  bool with_foresight_ = false;
  bool changed_ = false;  // behaviour, within this window
};

// Forgets what was prepared against the model in force, when that is replaced other than by the gate.
void ForgetCandidates(v1::TrainerState& memory);

}  // namespace segue
