#pragma once

#include "train/algorithms.h"

namespace segue {

// Each offers a fit from scratch when its model is not in force and every model.deep.refit_windows after that, and
// otherwise a fine-tuning of the model in force.
FitFunction HybridRlCandidates, DecCandidates, IdecCandidates;

}  // namespace segue
