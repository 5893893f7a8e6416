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
struct Activity {
  double recency_days = 0;  // from the span's last purchase to its end; zero without one
  double orders = 0;
  double spend = 0;  // purchases, before refunds
  double refunds = 0;
  double visits = 0;        // orders, and attended appointments with no purchase that day
  double appointments = 0;  // those whose outcome fell in the span
  double no_shows = 0;
  double cancellations = 0;

  bool operator==(const Activity&) const = default;
};

}  // namespace segue
