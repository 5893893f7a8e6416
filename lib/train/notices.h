#pragma once

#include <cstdint>

#include "segue/v1/model.pb.h"
#include "train/exam.h"

namespace segue {

// Replaces the model's notices with the reasons to distrust it on this window: too few customers, one segment that
// holds nearly everyone, no foresight, or no more separation than clustering finds in noise.
void SetNotices(const Exam& exam, const Exam::Marks& marks, uint64_t seed, v1::Model& model);

}  // namespace segue
