#pragma once

#include <array>

#include "model/scaler.h"
#include "train/options.h"
#include "train/two_part.h"

namespace segue {

inline constexpr auto kPriorInputs = std::to_array<Measure>({kLongPace, kPace, kRecentBasket});

// The forecast before any example is seen: customers visit at their pace and spend their usual basket. `axes` are
// logged, and include those of kPriorInputs that vary. All zero for no-shows.
TwoPartFit ForecastPrior(const Axes& axes, Outcome outcome, double window_days);

}  // namespace segue
