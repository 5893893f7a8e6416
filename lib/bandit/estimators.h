#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "bandit/policy.h"

namespace segue::bandit {

// A value with the half-width of its 95% interval, which is missing while there is too little to go on.
struct Estimate {
  double value = 0;
  std::optional<double> margin;
};

// A weighted mean over decisions. One customer's decisions are alike, so its variance is measured between fixed random
// groups of customers, which takes constant memory.
struct GroupedMean {
  static constexpr size_t kGroups = 64;
  static size_t GroupOf(std::string_view customer);

  std::array<double, kGroups> weights{};
  std::array<double, kGroups> sums{};
  double hits = 0;  // decisions that count and had an outcome: what a skewed mean's accuracy depends on

  void Add(size_t group, double weight, double value, bool hit);
  double Weight() const;
  double Mean() const;
  double Variance() const;  // of the mean
  Estimate ToEstimate() const;
};

// The mean of the treated less that of the held out. Who is held out never depends on what was learned, so the
// interval holds however adaptively the treated were given their actions.
Estimate Lift(const GroupedMean& treated, const GroupedMean& held_out);

// What another policy would have earned per decision.
struct OffPolicy {
  GroupedMean self_normalised;
  GroupedMean doubly_robust;
};

struct LoggedReward {
  Cell cell;
  size_t action = 0;
  double probability = 1;
  size_t group = 0;
  double reward = 0;
  bool hit = false;
};

// `targets` holds, for each action, the policy of giving it wherever it is allowed (and otherwise the first that is),
// then the policy of always giving the action believed best. `policy` must not have learned from this reward.
void AddOffPolicy(const Policy& policy, const LoggedReward& logged, std::vector<OffPolicy>& targets);

}  // namespace segue::bandit
