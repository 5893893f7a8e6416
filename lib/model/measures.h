#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "features/features.h"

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
inline double Faded(double in_30_days, double in_90_days, double ever) {
  return 0.2 * in_30_days + 0.3 * in_90_days + 0.5 * std::max(ever, in_90_days);
}

// The rate of repeat visits under a gamma prior, times the chance that the customer has not left, which falls with the
// visits that they have missed since the last. It means the same however long the history is.
inline double PaceOf(const Features& features, double visits, double active_days) {
  constexpr double kPriorVisits = 0.4, kPriorDays = 80, kOddsOfLeaving = 0.06;
  const double tenure = features[kTenureDays];
  const double first_visit = Faded(tenure < 30, tenure < 90, 1);
  const double repeats = std::max(0.0, Faded(features[kFreq30d], features[kFreq90d], visits) - first_visit);
  const double days = Faded(std::min(tenure, 30.0), std::min(tenure, 90.0), tenure);
  const double missed =
      features[kRecencyDays] * (kPriorVisits + std::max(0.0, visits - 1)) / (kPriorDays + active_days);
  const double surprise = 1 + missed * (1.0 / 3);
  return 30 * (kPriorVisits + repeats) / ((kPriorDays + days) * (1 + kOddsOfLeaving * surprise * surprise * surprise));
}

inline Measures MeasuresOf(const Features& features) {
  // Added to every span, so that a first visit yesterday is not a rate of thirty a month.
  constexpr double kMonth = 30;
  Measures measures;
  std::copy(features.begin(), features.end(), measures.begin());
  const double per_month = kMonth / (features[kTenureDays] + kMonth);
  measures[kPurchases] = features[kAvgSpending] * features[kFrequency];
  measures[kVisits] = std::max(features[kFrequency], features[kNumAppointments]);
  measures[kVisitRate] = measures[kVisits] * per_month;
  measures[kSpendRate] = measures[kPurchases] * per_month;
  measures[kActiveDays] = std::max(0.0, features[kTenureDays] - features[kRecencyDays]);
  measures[kActiveRate] = measures[kVisits] * kMonth / (measures[kActiveDays] + kMonth);
  measures[kOverdue] = features[kRecencyDays] * measures[kActiveRate] * (1 / kMonth);
  measures[kPace] = PaceOf(features, measures[kVisits], measures[kActiveDays]);
  measures[kLongPace] = kLongPaceMonths * measures[kPace];
  measures[kRecentBasket] = Faded(features[kSpend30d], features[kSpend90d], measures[kPurchases]) /
                            std::max(0.5, Faded(features[kFreq30d], features[kFreq90d], features[kFrequency]));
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
