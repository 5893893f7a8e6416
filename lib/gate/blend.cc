#include "gate/blend.h"

#include <algorithm>
#include <cmath>

namespace segue {
namespace {

// Lets a candidate that is otherwise no better replace a model with a segment that has dwindled away.
constexpr double kDwindledPenalty = 0.03;
// Below half the smallest share it grows, by this much at most.
constexpr double kEmptyPenalty = 0.15;

double Units(const v1::Score& score) { return std::max(0.0, score.foresight()) / kForesightUnit; }

}  // namespace

double ForesightWorth(const v1::Score& score) { return std::log1p(Units(score)); }

double Blend::Quality(const v1::Score& score) const {
  const double worth = with_foresight ? ForesightWorth(score) + kSeparationWeight * score.silhouette()
                                      : kGeometryWeight * score.silhouette();
  const double share = score.smallest_share();
  const double dwindled =
      share < min_share ? kDwindledPenalty + kEmptyPenalty * std::max(0.0, 1 - 2 * share / min_share) : 0;
  return worth - kShortfallWeight * std::max(0.0, floor - score.silhouette()) - dwindled;
}

double Blend::Error(const v1::Score& a, const v1::Score& b, double foresight_error, double silhouette_error) const {
  const double foresight_slope = with_foresight ? 1 / kForesightUnit / (1 + (Units(a) + Units(b)) / 2) : 0;
  const double silhouette_slope = (with_foresight ? kSeparationWeight : kGeometryWeight) +
                                  (std::min(a.silhouette(), b.silhouette()) < floor ? kShortfallWeight : 0);
  return std::hypot(foresight_slope * foresight_error, silhouette_slope * silhouette_error);
}

}  // namespace segue
