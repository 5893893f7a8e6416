#include "model/rfm.h"

#include <algorithm>

#include "model/measures.h"

namespace segue {

std::string_view RfmLabel(const Features& features) {
  const double visits = MeasuresOf(features)[kVisits];
  const double silence = features[kRecencyDays];
  if (visits == 0) return "Prospect";
  if (visits == 1) return silence <= 30 ? "New" : silence <= 180 ? "One-time" : "Lost";
  // Silence is judged by the customer's own rhythm: two months is nothing for a dentist, and long for a grocer.
  const double gap = std::clamp(features[kAvgGapDays], 15.0, 180.0);
  if (silence > std::max(180.0, 4 * gap)) return "Lost";
  if (silence > 2 * gap) return "At risk";
  // Money has no scale without other customers to compare with, so it is set against the customer's own past.
  const bool spending_holds = features[kSpend90d] >= 1.5 * MeasuresOf(features)[kSpendRate];
  if (visits >= 10 && spending_holds) return "Champion";
  return visits >= 4 ? "Loyal" : "Repeat";
}

}  // namespace segue
