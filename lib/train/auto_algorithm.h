#pragma once

#include "train/algorithms.h"

namespace segue {

// The default algorithm. docs/segments.md describes its candidates.
FitFunction AutoCandidates;

}  // namespace segue
