#include "synth/population.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace segue {
namespace {

using enum SynthOptions::Scenario;

constexpr double kYearDays = 365.2425;
constexpr double kBusiestDayOfYear = 345;
constexpr double kArrivingShare = 0.2;
constexpr double kArrivingDays = 30;
constexpr double kDriftDays = 180;
// Bounds the visits of the busiest customers.
constexpr double kShortestGap = 0.01;

double Exponential(Random& random) { return -std::log(1 - random.Uniform()); }

// From 1 - spread to 1 + spread, most often near 1.
double Around1(double spread, Random& random) { return 1 + spread * (random.Uniform() - random.Uniform()); }

// Pareto's 80:20 rule, with a mean near 1.
double SkewedPace(Random& random) { return std::min(0.25 * std::exp(Exponential(random) / 1.16), 200.0); }

int DrawGroup(const HabitsTable& habits, Random& random) {
  double draw = random.Uniform();
  for (size_t group = 0; group < habits.size(); ++group) {
    draw -= habits[group].share;
    if (draw < 0) return group;
  }
  return kLargestGroup;
}

}  // namespace

Population::Population(const SynthOptions& options)
    : options_(options),
      habits_(options.business == SynthOptions::Business::kShop ? kShopHabits : kSalonHabits),
      seed_(options.seed),
      change_day_(options.scenario == kSteady || options.day_of_change() >= options.days
                      ? std::numeric_limits<double>::infinity()
                      : options.day_of_change()) {
  for (int day = 0; day < options.days; ++day) {
    const double turn = (Days(options.first_day()) + day - kBusiestDayOfYear) / kYearDays;
    demand_.push_back((1 + options.seasonality * std::cos(2 * std::numbers::pi * turn)) / (1 + options.seasonality));
  }
  // Visits are nearly proportional to the pace, so a few corrections settle it.
  for (int round = 0; round < 4 && options.visits > 0; ++round) pace_ *= options.visits / MeanVisits();
}

double Population::MeanVisits() const {
  const int sample = std::min(options_.customers, 20'000 / static_cast<int>(std::ceil(std::sqrt(options_.visits))));
  int64_t visits = 0;
  for (int number = 0; number < sample; ++number) {
    const Customer customer = CustomerNumber(number);
    Random random = Chance(number, 0);
    for (std::optional day = FirstVisit(customer, random); day; day = NextVisit(customer, *day, random)) ++visits;
  }
  return static_cast<double>(visits) / sample;
}

Population::Customer Population::CustomerNumber(uint32_t number) const {
  Random random(MixHash(MixHash(seed_, number), 0));
  Customer customer;
  customer.group_before = customer.group_after = DrawGroup(habits_, random);
  const double arrival = random.Uniform();
  if (arrival < options_.arrivals) customer.arrives = arrival / options_.arrivals * options_.days;
  const double role = random.Uniform();
  if (options_.scenario == kSplit && customer.group_before == kLargestGroup && role < 0.5) {
    customer.group_after = kSplittingGroup;
  } else if (options_.scenario == kMerge && customer.group_before == kMergingGroup) {
    customer.group_after = kLargestGroup;
  } else if (options_.scenario == kNewGroup && role < kArrivingShare && change_day_ < options_.days) {
    customer.group_before = customer.group_after = kArrivingGroup;
    customer.arrives = change_day_ + role / kArrivingShare * std::min(kArrivingDays, options_.days - change_day_);
  }
  const double daily_churn = options_.churn * habits_[customer.group_before].yearly_churn / kYearDays;
  const double stay = Exponential(random);
  customer.leaves =
      daily_churn > 0 ? std::min<double>(options_.days, customer.arrives + stay / daily_churn) : options_.days;
  customer.wealth = Around1(0.3, random);
  customer.pace = options_.skewed ? SkewedPace(random) : Around1(0.3, random);
  return customer;
}

// From 0 before the change to 1 once the drift is complete.
double Population::DriftOn(double day) const {
  return options_.scenario == kDrift ? std::clamp((day - change_day_) / kDriftDays, 0.0, 1.0) : 0;
}

double Population::TypicalSpend(const Customer& customer, double day) const {
  return habits_[GroupOn(customer, day)].spend * customer.wealth * (1 - 0.4 * DriftOn(day));
}

double Population::MeanGap(const Customer& customer, double day) const {
  const double gap = habits_[GroupOn(customer, day)].gap_days * (1 + 0.5 * DriftOn(day)) / (customer.pace * pace_);
  return std::max(gap, kShortestGap);
}

double Population::FirstVisit(const Customer& customer, Random& random) const {
  const double day = customer.arrives > 0 ? customer.arrives
                                          : random.Uniform() * std::min<double>(MeanGap(customer, 0), options_.days);
  return std::min(day, options_.days - kShortestGap);
}

// Proposes visits at the peak season's rate, and keeps each with the day's share of that demand. A gap is the sum of
// two exponential waits, since people are more regular than chance.
std::optional<double> Population::NextVisit(const Customer& customer, double day, Random& random) const {
  while (true) {
    const double waits = -std::log((1 - random.Uniform()) * (1 - random.Uniform())) / 2;
    const double next = day + waits * MeanGap(customer, day) / (1 + options_.seasonality);
    if (day < change_day_ && next >= change_day_ && customer.group_before != customer.group_after) {
      day = change_day_;  // new habits start at once
      continue;
    }
    day = next;
    if (day >= customer.leaves) return std::nullopt;
    if (random.Uniform() < demand_[static_cast<size_t>(day)]) return day;
  }
}

}  // namespace segue
