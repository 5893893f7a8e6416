#pragma once

#include <string_view>

#include "features/features.h"

namespace segue {

// A label from fixed rules on one customer's own history, so it exists from the first event on and needs no model:
// Prospect, New, One-time, Repeat, Loyal, Champion, At risk or Lost. docs/segments.md has the rules.
std::string_view RfmLabel(const Features& features);

}  // namespace segue
