#pragma once

#include <cstdint>

#include "base/time.h"
#include "settings/table.h"

namespace segue {

struct SynthOptions {
  enum class Business { kShop, kSalon };
  enum class Scenario {
    kSteady,
    kDrift,     // over half a year, everyone comes less often and spends less
    kNewGroup,  // a fifth of the customers arrive within a month, and behave like no others
    kSplit,     // half of the largest group changes its habits
    kMerge,     // one group takes on the habits of the largest
  };

  Business business = Business::kShop;
  int customers = 2000;
  Timestamp start = 1'704'067'200'000;  // 2024-01-01; the history starts at the beginning of this day, in UTC
  int days = 540;
  int64_t seed = 0;
  Scenario scenario = Scenario::kSteady;
  int change_day = 0;         // zero is halfway
  double visits = 0;          // a customer's mean number of orders or bookings; zero leaves each group its own pace
  int max_lines = 8;          // of a shop's order
  bool skewed = false;        // a few customers make most of the visits, which blurs the groups
  double seasonality = 0.15;  // how far demand swings through the year
  double arrivals = 0.3;      // the share of customers who arrive during the history
  double churn = 1;           // scales each group's rate of leaving for good

  Timestamp first_day() const { return FloorTo(start, kDay); }
  int day_of_change() const { return change_day > 0 ? change_day : days / 2; }
};

// The keys are the fields' names, with hyphens, to serve as command-line options.
void Declare(SettingsTable& table, SynthOptions& options);

}  // namespace segue
