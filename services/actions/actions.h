#pragma once

#include <absl/status/statusor.h>

#include "scorer/part.h"
#include "segue/v1/actions.pb.h"

namespace segue {

// GetActionReport's answer for all campaigns, for other parts of the same scorer. Unavailable while it is loading.
absl::StatusOr<v1::GetActionReportResponse> ActionReport(const ScorerContext& context);

}  // namespace segue
