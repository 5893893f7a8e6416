#pragma once

#include <cstdint>

#include "features/features.h"
#include "features/snapshot.h"
#include "numeric/matrix.h"
#include "segue/v1/model.pb.h"
#include "train/deep_options.h"

namespace segue {

// `clusters` gives each of the snapshot's rows a position in model.segments(), which must have their ids.
v1::Explanation ExplainModel(const v1::Model& model, const Snapshot& snapshot, const Labels& clusters,
                             const ExplanationOptions& options, uint64_t seed);

bool Meets(const Features& features, const v1::RuleCondition& condition);

}  // namespace segue
