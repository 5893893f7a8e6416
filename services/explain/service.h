#pragma once

#include "scorer/part.h"
#include "segue/v1/explain.pb.h"

namespace segue {

// Explain's answer, for the RPC and the console.
absl::Status AnswerExplain(const ScorerContext& context, const v1::ExplainRequest& request,
                           v1::ExplainResponse& response);

}  // namespace segue
