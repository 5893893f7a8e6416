#pragma once

#include <cstdint>
#include <string_view>

#include "features/features.h"

// A label from fixed rules on one customer's own history, so it exists from the first event on and needs no model.
// docs/segments.md has the rules.
namespace segue {

enum class Rfm : uint8_t { kProspect, kNew, kOneTime, kRepeat, kLoyal, kChampion, kAtRisk, kLost };

Rfm RfmOf(const Features& features);
std::string_view RfmLabel(Rfm rfm);
inline std::string_view RfmLabel(const Features& features) { return RfmLabel(RfmOf(features)); }

}  // namespace segue
