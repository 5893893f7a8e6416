#pragma once

#include "segue/v1/model.pb.h"
#include "train/sample.h"

namespace segue {

// Sets the share and profile of each of the model's segments, and the population's profile. `now` and `before` are
// the clusters of the snapshot's first rows at the window's end and start; `before` may be empty.
void ProfileSegments(const Snapshot& snapshot, const Labels& now, const Labels& before, v1::Model& model);

// All zero for a measure that the source lacks.
const v1::FeatureSummary& SummaryOf(const v1::Profile& profile, Measure measure);

}  // namespace segue
