#include "bandit/estimators.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "base/hash.h"

namespace segue::bandit {
namespace {

constexpr double kQuantile = 1.998;  // Student's t at 97.5%, with kGroups - 1 degrees of freedom
constexpr double kLeastHits = 20;
constexpr double kLeastDecisions = 30;
// A side's own variance counts for half once it has this many hits.
constexpr double kHitsToTrust = 30;

}  // namespace

size_t GroupedMean::GroupOf(std::string_view customer) { return StableHash(customer, kGroups) % kGroups; }

void GroupedMean::Add(size_t group, double weight, double value, bool hit) {
  weights[group] += weight;
  sums[group] += weight * value;
  hits += hit;
}

double GroupedMean::Weight() const { return std::reduce(weights.begin(), weights.end()); }

double GroupedMean::Mean() const { return Weight() > 0 ? std::reduce(sums.begin(), sums.end()) / Weight() : 0; }

double GroupedMean::Variance() const {
  const double mean = Mean();
  double squares = 0;
  for (size_t group = 0; group < kGroups; ++group) squares += std::pow(sums[group] - mean * weights[group], 2);
  return squares == 0 ? 0 : squares / std::pow(Weight(), 2) * kGroups / (kGroups - 1);
}

Estimate GroupedMean::ToEstimate() const {
  if (hits < kLeastHits) return {Mean()};
  return {Mean(), kQuantile * std::sqrt(Variance())};
}

Estimate Lift(const GroupedMean& treated, const GroupedMean& held_out) {
  const double fewest = std::min(treated.Weight(), held_out.Weight());
  if (fewest == 0) return {};
  const double lift = treated.Mean() - held_out.Mean();
  if (fewest < kLeastDecisions || treated.hits + held_out.hits < kLeastHits) return {lift};
  // A small side that happened to miss the rare large outcomes has both a low mean and a low variance. Until it has
  // seen enough of them, it borrows the spread of both sides.
  const auto spread = [](const GroupedMean& side) { return side.Variance() * side.Weight(); };
  const double shared = (spread(treated) * treated.Weight() + spread(held_out) * held_out.Weight()) /
                        (treated.Weight() + held_out.Weight());
  const auto variance = [&](const GroupedMean& side) {
    return std::lerp(shared, spread(side), side.hits / (side.hits + kHitsToTrust)) / side.Weight();
  };
  return {lift, kQuantile * std::sqrt(variance(treated) + variance(held_out))};
}

void AddOffPolicy(const Policy& policy, const LoggedReward& logged, std::vector<OffPolicy>& targets) {
  const std::vector<Belief>& values = policy.ValuesIn(logged.cell);
  for (size_t target = 0; target < targets.size(); ++target) {
    size_t action = target == values.size() ? policy.BestIn(logged.cell) : target;
    if (!logged.cell.Allows(action)) action = std::countr_one(logged.cell.barred);
    const double weight = action == logged.action ? 1 / logged.probability : 0;
    const double predicted = values[action].mean;
    const bool hit = logged.hit && weight > 0;
    targets[target].self_normalised.Add(logged.group, weight, logged.reward, hit);
    targets[target].doubly_robust.Add(logged.group, 1, predicted + weight * (logged.reward - predicted), hit);
  }
}

}  // namespace segue::bandit
