#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "features/features.h"

// What a model may read: a Feature, or one of a few ratios of features.
namespace segue {

using Measure = int;

inline constexpr Measure kPurchases = kFeatureCount;       // spending before refunds
inline constexpr Measure kVisits = kFeatureCount + 1;      // orders, or appointments if there are more of those
inline constexpr Measure kVisitRate = kFeatureCount + 2;   // per 30 days as a customer
inline constexpr Measure kSpendRate = kFeatureCount + 3;   // the same
inline constexpr Measure kOverdue = kFeatureCount + 4;     // the silence, in the customer's own gaps between visits
inline constexpr Measure kActiveDays = kFeatureCount + 5;  // from the first visit to the last
inline constexpr Measure kActiveRate = kFeatureCount + 6;  // visits per 30 of those days
inline constexpr Measure kMeasureCount = kFeatureCount + 7;

using Measures = std::array<double, kMeasureCount>;

constexpr std::string_view MeasureName(Measure measure) {
  constexpr std::array<std::string_view, kMeasureCount - kFeatureCount> kDerived = {
      "purchases", "visits", "visit_rate", "spend_rate", "overdue", "active_days", "active_rate"};
  return measure < kFeatureCount ? kFeatureNames[measure] : kDerived[measure - kFeatureCount];
}

constexpr std::optional<Measure> MeasureNamed(std::string_view name) {
  for (Measure measure = 0; measure < kMeasureCount; ++measure) {
    if (MeasureName(measure) == name) return measure;
  }
  return std::nullopt;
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
