#pragma once

#include "segue/v1/model.pb.h"

namespace segue {

// Gives every segment a distinct name from its profile, such as "Lapsing big spenders". A segment keeps the name it
// has if an operator chose it, or while the claims it makes are still true, within a tolerance that stops a
// borderline name from flickering. Returns whether any name changed. Without profiles, segments are numbered.
bool NameSegments(v1::Model& model);

}  // namespace segue
