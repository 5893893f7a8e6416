#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gate/options.h"
#include "model/measures.h"
#include "settings/table.h"
#include "train/deep_options.h"

namespace segue {

// What segments should foresee. kAuto is spend, or visits when the source has no prices.
enum class Outcome { kAuto, kSpend, kVisits, kNoShows };

enum class Scaling {
  kLog,         // log(1 + x), standardised: the selective-updating paper's
  kBySkewness,  // winsorised at 1-99%, log(1 + x) above skewness 1.5, standardised: the Hybrid-RL paper's
  kClippedLog,  // winsorised, log(1 + x), standardised: the default algorithm's
  kOpenLog,     // as kLog, but for constant features, which drop out
  kBoundedLog,  // as kOpenLog, and held within the range that was seen: the forecast's
};

// Declare has each field's meaning.
struct TrainOptions {
  int64_t seed = 0;
  int history_windows = 12;  // how many snapshots the trainer is shown
  std::string algorithm = "auto";
  int k = 0;
  Outcome outcome = Outcome::kAuto;
  double noise = 0;
  bool describe = true;

  // For minibatch-kmeans, kmeans and birch.
  std::vector<Measure> features = {kRecencyDays, kFrequency, kMonetary};
  Scaling scaling = Scaling::kLog;
  bool window_local = false;
  int fit_windows = 0;
  double birch_threshold = 0;

  DeepOptions deep;
  ExplanationOptions explanation;
  GateOptions gate;
};

// Declares seed, model.* and gate.*.
void Declare(SettingsTable& table, TrainOptions& options);

// The same options with the choices that depend on the algorithm settled.
TrainOptions Resolved(TrainOptions options);

}  // namespace segue
