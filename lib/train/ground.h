#pragma once

#include <cstdint>
#include <span>

#include "segue/v1/model.pb.h"
#include "train/borders.h"
#include "train/sample.h"

namespace segue {

// With no more windows than this, a forecast is unsure and features are still spreading out.
inline constexpr size_t kYoungWindows = 3;

// What the default algorithm draws segments on: a sample of customers, placed by behaviour and by forecast.
struct Ground {
  std::vector<Features> customers;
  std::vector<Features> earlier;  // the first of them a window ago, or as they are now if they are new
  Terrain terrain;
  // Neither has prototypes. They place customers in terrain.space and at terrain.points.
  v1::Segmenter plain;
  v1::Segmenter aware;
  // What keeping all of the forecast's variance is worth in the gate's quality; zero with no forecast.
  double foresight_weight = 0;
  double work = 0;
};

Ground SurveyGround(History snapshots, const TrainOptions& options, uint64_t seed);

}  // namespace segue
