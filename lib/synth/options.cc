#include "synth/options.h"

#include <absl/time/time.h>
#include <yaml-cpp/yaml.h>

namespace segue {
namespace {

constexpr int kMostDays = 7300;

SettingsTable::Entry StartDate(Timestamp& start) {
  const std::string rule = "a date such as 2024-01-31, from 1900 to 2139";
  return {"start", "The history's first day.", rule, [&start] { return FormatTime(start).substr(0, 10); },
          [&start, rule](const YAML::Node& value) {
            absl::Time time;
            if (!absl::ParseTime("%Y-%m-%d", value.Scalar(), &time, nullptr) ||
                time < absl::FromUnixMillis(kEarliestTime) ||
                time >= absl::FromCivil(absl::CivilYear(2140), absl::UTCTimeZone())) {
              return absl::InvalidArgumentError("must be " + rule);
            }
            start = absl::ToUnixMillis(time);
            return absl::OkStatus();
          }};
}

}  // namespace

void Declare(SettingsTable& table, SynthOptions& options) {
  using enum SynthOptions::Business;
  using enum SynthOptions::Scenario;
  table.Choice("business", options.business, {{"shop", kShop}, {"salon", kSalon}},
               "A shop has orders and refunds; a salon has appointments and their receipts.");
  table.Integer("customers", options.customers, 1, 200'000'000, "How many customers appear.");
  table.Custom(StartDate(options.start));
  table.Integer("days", options.days, 1, kMostDays, "The history's length.");
  table.Integer("seed", options.seed, INT64_MIN, INT64_MAX, "The same seed and options give the same events.");
  table.Choice("scenario", options.scenario,
               {{"steady", kSteady}, {"drift", kDrift}, {"new-group", kNewGroup}, {"split", kSplit}, {"merge", kMerge}},
               "How the planted groups change.");
  table.Integer("change-day", options.change_day, 0, kMostDays, "The day on which the scenario begins; 0 is halfway.");
  table.Number("visits", options.visits, 0, 1000,
               "A customer's mean number of orders or bookings; 0 leaves each group its own pace.");
  table.Integer("max-lines", options.max_lines, 1, 8, "The most lines in a shop's order.");
  table.Flag("skewed", options.skewed, "Whether a few customers make most of the visits.");
  table.Number("seasonality", options.seasonality, 0, 0.9, "How far demand swings through the year.");
  table.Number("arrivals", options.arrivals, 0, 1, "The share of customers who arrive during the history.");
  table.Number("churn", options.churn, 0, 100, "Scales each group's rate of leaving for good.");
}

}  // namespace segue
