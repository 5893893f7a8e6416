#pragma once

#include <cstddef>

#include "segue/v1/model.pb.h"
#include "train/sample.h"

// Telling a change in the business from the ageing that every history shows.
namespace segue {

// Records each feature's drift from the window before snapshots.back() to that one. Returns whether behaviour has
// changed, which an alarm does not show while features are still filling.
bool MeasureDrift(History snapshots, const TrainOptions& options, v1::Verdict& verdict);

// The business as a whole, in one window.
struct Level {
  double customers = 0;
  double mean_outcome = 0;
};

// Whether it has moved further in `days` than seasons, turnover and a sample of `sampled` customers account for.
bool LevelHasShifted(Level then, Level now, double days, size_t sampled);

}  // namespace segue
