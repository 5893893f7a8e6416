#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace segue {

// The behavioural features, defined in docs/features.md. Their positions are stored. All are finite; one that the
// source has no data for is zero.
enum Feature : int {
  kRecencyDays,     // since the last purchase; without one, the last attended appointment; else the first fact
  kFrequency,       // distinct orders with a purchase
  kMonetary,        // purchases less refunds; may be negative
  kTenureDays,      // since the first fact
  kAvgSpending,     // purchases per order
  kFreq30d,         // visits in the last 30 days: orders, and attended appointments with no purchase that day
  kFreq90d,         // the same over 90 days
  kSpend30d,        // purchases in the last 30 days
  kSpend90d,        // the same over 90 days
  kAvgGapDays,      // mean time between visits; zero before the second
  kRefundRate,      // refunds over purchases, at most 1
  kUniqueServices,  // distinct categories
  kNumAppointments,
  kCancelRate,   // of appointments with a known outcome
  kNoShowRate,   // the same
  kAvgDuration,  // minutes
  kAvgLeadDays,  // from booking to slot
  kFeatureCount,
};

inline constexpr std::array<std::string_view, kFeatureCount> kFeatureNames = {
    "recency_days",     "frequency",   "monetary",     "tenure_days",  "avg_spending", "freq_30d",
    "freq_90d",         "spend_30d",   "spend_90d",    "avg_gap_days", "refund_rate",  "unique_services",
    "num_appointments", "cancel_rate", "no_show_rate", "avg_duration", "avg_lead_days"};

using Features = std::array<double, kFeatureCount>;

constexpr std::optional<Feature> FeatureNamed(std::string_view name) {
  for (int feature = 0; feature < kFeatureCount; ++feature) {
    if (kFeatureNames[feature] == name) return static_cast<Feature>(feature);
  }
  return std::nullopt;
}

// What a customer did within one span of time.
template <typename Number>
struct BasicActivity {
  Number recency_days = 0;  // from the span's last purchase to its end; zero without one
  Number orders = 0;
  Number spend = 0;  // purchases, before refunds
  Number refunds = 0;
  Number visits = 0;        // orders, and attended appointments with no purchase that day
  Number appointments = 0;  // those whose outcome fell in the span
  Number no_shows = 0;
  Number cancellations = 0;

  template <typename To>
  BasicActivity<To> As() const {
    const auto to = [](Number value) { return static_cast<To>(value); };
    return {to(recency_days), to(orders),       to(spend),    to(refunds),
            to(visits),       to(appointments), to(no_shows), to(cancellations)};
  }
  bool operator==(const BasicActivity&) const = default;
};

using Activity = BasicActivity<double>;

}  // namespace segue
