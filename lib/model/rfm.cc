#include "model/rfm.h"

#include <algorithm>
#include <array>

#include "model/measures.h"

namespace segue {

Rfm RfmOf(const Features& features) {
  const Measures measures = MeasuresOf(features);
  const double visits = measures[kVisits];
  const double silence = measures[kRecencyDays];
  if (visits == 0) return Rfm::kProspect;
  if (visits == 1) return silence <= 30 ? Rfm::kNew : silence <= 180 ? Rfm::kOneTime : Rfm::kLost;
  // Silence is judged by the customer's own rhythm: two months is nothing for a dentist, and long for a grocer.
  const double gap = std::clamp(measures[kAvgGapDays], 15.0, 180.0);
  if (silence > std::max(180.0, 4 * gap)) return Rfm::kLost;
  if (silence > 2 * gap) return Rfm::kAtRisk;
  // Money has no scale without other customers to compare with, so it is set against the customer's own past.
  const bool spending_holds = measures[kSpend90d] / 3 >= measures[kSpendRate] / 2;
  if (visits >= 10 && spending_holds) return Rfm::kChampion;
  return visits >= 4 ? Rfm::kLoyal : Rfm::kRepeat;
}

std::string_view RfmLabel(Rfm rfm) {
  constexpr std::array<std::string_view, 8> kLabels = {"Prospect", "New",      "One-time", "Repeat",
                                                       "Loyal",    "Champion", "At risk",  "Lost"};
  return kLabels[static_cast<size_t>(rfm)];
}

}  // namespace segue
