#pragma once

#include <cstdint>
#include <optional>

#include "segue/v1/model.pb.h"
#include "train/sample.h"

namespace segue {

struct FittedForecast {
  v1::Forecast forecast;  // with mean 0 and scale 1
  // The share of the outcome's variance within windows that it explains, less what fitting noise would.
  double explained = 0;
  double work = 0;
};

// Learns, from what customers did in each past window given their features at its start, what they will do in the
// next. It starts from a prior, and recent windows count for more. Nothing if there is too little to learn from, or
// nothing predicts the outcome.
std::optional<FittedForecast> FitForecast(History snapshots, const TrainOptions& options, uint64_t seed);

}  // namespace segue
