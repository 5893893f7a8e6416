#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/random.h"
#include "synth/habits.h"
#include "synth/options.h"

namespace segue {

// Who the customers are and when they come. A customer is a function of the seed and their number, so none is stored.
// Days count from the history's start, and have fractions.
class Population {
 public:
  struct Customer {
    int group_before = 0;  // the scenario's change
    int group_after = 0;
    double arrives = 0;  // zero for those who were customers already
    double leaves = 0;
    double pace = 1;  // scales the group's rate of visits
    double wealth = 1;
  };

  explicit Population(const SynthOptions& options);

  Customer CustomerNumber(uint32_t number) const;
  int GroupOn(const Customer& customer, double day) const {
    return day < change_day_ ? customer.group_before : customer.group_after;
  }
  const Habits& habits(int group) const { return habits_[group]; }
  double TypicalSpend(const Customer& customer, double day) const;

  // The source of all that is random about a visit, by its number from 1. Visit 0 settles when the first happens.
  Random Chance(uint32_t customer, uint32_t visit) const {
    return Random(MixHash(MixHash(seed_, customer), visit + 1));
  }
  // Every customer has a first visit within the history.
  double FirstVisit(const Customer& customer, Random& random) const;
  std::optional<double> NextVisit(const Customer& customer, double day, Random& random) const;

 private:
  double MeanGap(const Customer& customer, double day) const;
  double DriftOn(double day) const;
  double MeanVisits() const;

  SynthOptions options_;
  const HabitsTable& habits_;
  uint64_t seed_;
  double change_day_;
  double pace_ = 1;
  std::vector<float> demand_;  // for each day, as a share of the peak
};

}  // namespace segue
