#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "features/features.h"
#include "model/quad.h"

// What a model may read: a Feature, or one of a few ratios of features.
namespace segue {

using Measure = int;

inline constexpr Measure kPurchases = kFeatureCount;         // spending before refunds
inline constexpr Measure kVisits = kFeatureCount + 1;        // orders, or appointments if there are more of those
inline constexpr Measure kVisitRate = kFeatureCount + 2;     // per 30 days as a customer
inline constexpr Measure kSpendRate = kFeatureCount + 3;     // the same
inline constexpr Measure kOverdue = kFeatureCount + 4;       // the silence, in the customer's own gaps between visits
inline constexpr Measure kActiveDays = kFeatureCount + 5;    // from the first visit to the last
inline constexpr Measure kActiveRate = kFeatureCount + 6;    // visits per 30 of those days
inline constexpr Measure kPace = kFeatureCount + 7;          // the visits to expect in the next 30 days
inline constexpr Measure kLongPace = kFeatureCount + 8;      // the same in kLongPaceMonths, so log(1 + x) is near log x
inline constexpr Measure kRecentBasket = kFeatureCount + 9;  // purchases per visit, recent ones counting for more
inline constexpr Measure kMeasureCount = kFeatureCount + 10;

inline constexpr double kLongPaceMonths = 100;

using Measures = std::array<double, kMeasureCount>;

constexpr std::string_view MeasureName(Measure measure) {
  constexpr std::array<std::string_view, kMeasureCount - kFeatureCount> kDerived = {
      "purchases",   "visits",      "visit_rate", "spend_rate", "overdue",
      "active_days", "active_rate", "pace",       "long_pace",  "recent_basket"};
  return measure < kFeatureCount ? kFeatureNames[measure] : kDerived[measure - kFeatureCount];
}

constexpr std::optional<Measure> MeasureNamed(std::string_view name) {
  for (Measure measure = 0; measure < kMeasureCount; ++measure) {
    if (MeasureName(measure) == name) return measure;
  }
  return std::nullopt;
}

// A total in which the last 30 days count in full, the 60 before them for less, and older days for half.
template <typename Number>
Number Faded(Number in_30_days, Number in_90_days, Number ever) {
  return Constant<Number>(0.2) * in_30_days + Constant<Number>(0.3) * in_90_days + 0.5F * Max(ever, in_90_days);
}

// The rate of repeat visits under a gamma prior, times the chance that the customer has not left, which falls with the
// visits that they have missed since the last. It means the same however long the history is.
template <typename Number>
[[gnu::always_inline]] inline Number PaceOf(const std::array<Number, kMeasureCount>& measures) {
  constexpr auto of = Constant<Number>;
  const Number prior_visits = of(0.4), prior_days = of(80), odds_of_leaving = of(0.06);
  const Number tenure = measures[kTenureDays], visits = measures[kVisits];
  const Number first_visit = Faded(tenure < 30 ? of(1) : of(0), tenure < 90 ? of(1) : of(0), of(1));
  const Number repeats = Max(Faded(measures[kFreq30d], measures[kFreq90d], visits) - first_visit, of(0));
  const Number days = Faded(Min(tenure, of(30)), Min(tenure, of(90)), tenure);
  const Number missed =
      measures[kRecencyDays] * (prior_visits + Max(visits - 1, of(0))) / (prior_days + measures[kActiveDays]);
  const Number surprise = 1 + missed * of(1.0 / 3);
  return 30 * (prior_visits + repeats) / ((prior_days + days) * (1 + odds_of_leaving * surprise * surprise * surprise));
}

// Fills in the measures that follow the features: of one customer as doubles, or of four as quads.
template <typename Number>
[[gnu::always_inline]] inline void DeriveMeasures(std::array<Number, kMeasureCount>& measures) {
  constexpr auto of = Constant<Number>;
  // Added to every span, so that a first visit yesterday is not a rate of thirty a month.
  constexpr int kMonth = 30;
  const Number per_month = kMonth / (measures[kTenureDays] + kMonth);
  measures[kPurchases] = measures[kAvgSpending] * measures[kFrequency];
  measures[kVisits] = Max(measures[kFrequency], measures[kNumAppointments]);
  measures[kVisitRate] = measures[kVisits] * per_month;
  measures[kSpendRate] = measures[kPurchases] * per_month;
  measures[kActiveDays] = Max(measures[kTenureDays] - measures[kRecencyDays], of(0));
  measures[kActiveRate] = measures[kVisits] * kMonth / (measures[kActiveDays] + kMonth);
  measures[kOverdue] = measures[kRecencyDays] * measures[kActiveRate] * of(1.0 / kMonth);
  measures[kPace] = PaceOf(measures);
  measures[kLongPace] = of(kLongPaceMonths) * measures[kPace];
  measures[kRecentBasket] = Faded(measures[kSpend30d], measures[kSpend90d], measures[kPurchases]) /
                            Max(Faded(measures[kFreq30d], measures[kFreq90d], measures[kFrequency]), of(0.5));
}

// Inlined, so that the measures that a caller leaves unread are not worked out.
[[gnu::always_inline]] inline Measures MeasuresOf(const Features& features) {
  Measures measures;
  std::copy(features.begin(), features.end(), measures.begin());
  DeriveMeasures(measures);
  return measures;
}

// Recency, frequency and monetary within one window. With no purchase in it, recency is the window's length.
inline Features WindowFeatures(const Activity& activity, double window_days) {
  Features features{};
  features[kRecencyDays] = activity.orders > 0 ? activity.recency_days : window_days;
  features[kFrequency] = activity.orders;
  features[kMonetary] = activity.spend - activity.refunds;
  features[kAvgSpending] = activity.orders > 0 ? activity.spend / activity.orders : 0;
  return features;
}

}  // namespace segue
