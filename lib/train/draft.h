#pragma once

#include <cstdint>

#include "model/model.h"
#include "segue/v1/trainer.pb.h"
#include "train/exam.h"

namespace segue {

// Makes a candidate into a model, all but its version: ids that continue those of `before` (which may be null),
// lineage, profiles, names, notices and explanation. `marks` are the candidate's on `exam`.
v1::Model Draft(const v1::Candidate& candidate, const Exam& exam, const Exam::Marks& marks, const v1::Model* before,
                const TrainOptions& options, uint64_t seed, SegmentId& last_id);

}  // namespace segue
