#pragma once

#include <absl/status/status.h>

#include <map>
#include <ostream>
#include <string>

#include "replay/replay.h"

// The files that a replay's results are written as.
namespace segue {

using SegmentSizes = std::map<SegmentId, int64_t>;

// segments.csv: every customer as of the last event, under the last model.
SegmentSizes WriteSegments(const Replay& replay, std::ostream& out);

// assignments.csv: at each window's close, every customer so far under the model then in force and the one a window
// before.
void WriteAssignments(const Replay& replay, std::ostream& out);

// verdicts.csv: the gate's decision at each window's close, with the best candidate's numbers.
void WriteVerdicts(const Chronicle& chronicle, std::ostream& out);

// How one policy fared over a replay. Means are over the windows where the measure is defined.
struct PolicyOutcome {
  int windows = 0;
  int replacements = 0;
  std::optional<double> silhouette;
  std::optional<double> foresight;
  double moved_per_window = 0;  // the share of customers moved by a replacement
};

// Scores each window's incumbent, which was chosen before the window began.
PolicyOutcome OutcomeOf(const Chronicle& chronicle);

}  // namespace segue
