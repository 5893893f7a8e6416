#pragma once

#include <string>

#include "scorer/part.h"
#include "segue/v1/scoring.pb.h"

namespace segue {

// GetSegment's answer, for the RPC and the console.
absl::Status AnswerGetSegment(const ScorerContext& context, const v1::GetSegmentRequest& request,
                              v1::GetSegmentResponse& response);

// The id under which the view holds the customer that a caller names, which may be the pseudonym itself.
// InvalidArgument for one that no event could have. The result may point into `storage`.
absl::StatusOr<std::string_view> ViewIdOf(const View& view, std::string_view customer_id, std::string& storage);

}  // namespace segue
