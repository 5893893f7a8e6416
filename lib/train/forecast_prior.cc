#include "train/forecast_prior.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "segue/v1/model.pb.h"

namespace segue {

TwoPartFit ForecastPrior(const Axes& axes, Outcome outcome, double window_days) {
  // The log-odds of any visit, as a line in the log of the visits expected.
  constexpr double kOddsSlope = 1.15, kOddsAtOneVisit = 0.3;
  TwoPartFit prior{std::vector<float>(1 + 2 * axes.size()), std::vector<float>(1 + 2 * axes.size())};
  if (outcome == Outcome::kNoShows) return prior;
  const auto add = [&](std::vector<float>& part, Measure measure, double slope) {
    const auto axis = std::ranges::find(axes, MeasureName(measure), &v1::Axis::feature);
    if (axis == axes.end()) return;
    part[0] += static_cast<float>(slope * axis->mean());
    part[1 + (axis - axes.begin())] = static_cast<float>(slope * axis->scale());
  };
  const double months = window_days / 30;
  prior.chance[0] = static_cast<float>(kOddsAtOneVisit + kOddsSlope * std::log(months / kLongPaceMonths));
  add(prior.chance, kLongPace, kOddsSlope);
  // Someone who comes at all makes about 1 + 0.7 * pace * months visits. The slope is exact at a pace of two.
  const double visits_slope = std::log(1 + 1.4 * months) / std::log(3);
  if (outcome == Outcome::kVisits) {
    prior.size[0] = std::numbers::ln2_v<float>;
    add(prior.size, kPace, 0.7 * visits_slope);
  } else {
    add(prior.size, kPace, visits_slope);
    add(prior.size, kRecentBasket, 1);
  }
  return prior;
}

}  // namespace segue
