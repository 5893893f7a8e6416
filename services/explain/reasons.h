#pragma once

#include "features/features.h"
#include "model/model.h"
#include "segue/v1/explain.pb.h"

namespace segue {

// Fills in the segments, margin, reasons and sentence. `features` are those that the model decides on.
void ExplainAssignment(const Model& model, const Features& features, v1::ExplainResponse& response);

}  // namespace segue
