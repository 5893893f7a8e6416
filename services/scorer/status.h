#pragma once

#include "scorer/part.h"
#include "segue/v1/operations.pb.h"

// How the pipeline is doing, for the RPCs, the metrics and the console.
namespace segue {

v1::GetStatusResponse PipelineStatus(const ScorerContext& context);

absl::StatusOr<v1::ListRejectsResponse> ReadRejects(const ScorerContext& context,
                                                    const v1::ListRejectsRequest& request);

}  // namespace segue
