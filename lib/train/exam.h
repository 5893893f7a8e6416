#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gate/blend.h"
#include "gate/foresight.h"
#include "segue/v1/model.pb.h"
#include "train/sample.h"

namespace segue {

// One window as a test that every segmenter sits alike: the same customers, the same space, the same outcomes.
class Exam {
 public:
  struct Marks {
    v1::Score score;  // without its quality until Grade
    Labels now;       // of the snapshot's first rows, at the window's end
    Labels before;    // the same at its start; empty for a window-local segmenter
    std::vector<float> silhouettes;
    Foresight foresight;
  };

  // The window is snapshots.back(). It and `options` must outlive the exam.
  Exam(History snapshots, const v1::Segmenter* incumbent, const TrainOptions& options, uint64_t seed);

  Marks Mark(const v1::Segmenter& segmenter);
  // Sets the qualities of marks that are to be compared. Returns whether foresight is part of them.
  bool Grade(std::span<Marks* const> rivals) const;
  // A graded candidate's score, its agreement with the incumbent, and the error of its gain.
  v1::Contender Compare(const Marks& incumbent, const Marks& candidate, bool with_foresight) const;

  // Fills in how many customers of each kind were scored.
  void Count(v1::Verdict& verdict) const;
  const Snapshot& snapshot() const { return snapshot_; }
  Outcome outcome() const { return outcome_; }
  double mean_outcome() const;
  // The scored customers in the shared space.
  const Matrix& points() const { return points_; }

 private:
  bool blended() const { return options_.gate.quality == QualityMeasure::kBlend; }
  Blend BlendFor(bool with_foresight) const { return {with_foresight, floor_, options_.gate.min_share}; }
  void MarkSeparation(Marks& marks) const;

  const Snapshot& snapshot_;
  const TrainOptions& options_;
  uint64_t seed_;
  Outcome outcome_;
  std::vector<Features> now_;
  std::vector<Features> before_;
  std::vector<size_t> scored_;  // rows of now_; when window-local, only those who bought in the window
  Matrix points_;
  double floor_ = 0;
  std::vector<size_t> observed_;  // rows of before_ that have an outcome
  std::vector<float> outcomes_;
  // Where the last segmenter placed the customers, and what decided that: candidates of one fit differ only in their
  // prototypes.
  std::string placement_;
  Matrix placed_now_, placed_before_;
};

}  // namespace segue
