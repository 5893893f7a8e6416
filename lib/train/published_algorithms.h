#pragma once

#include "train/algorithms.h"

// The selective-updating paper's algorithms, on its fixed reference scaler. The first fit chooses k (and BIRCH's
// threshold) by silhouette, and later fits keep them. Under the incremental policy a fit continues the incumbent's.
namespace segue {

FitFunction MiniBatchCandidates;
FitFunction KMeansCandidates;
FitFunction BirchCandidates;

}  // namespace segue
