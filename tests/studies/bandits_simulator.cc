// Plays the production policies in a world that bandits.py describes on standard input, and prints a line for each
// seed. The arguments are the first seed, the number of seeds, and settings of the campaign "study".

#include <fmt/format.h>

#include <iostream>
#include <string>
#include <vector>

#include "bandit/estimators.h"
#include "bandit/fairness.h"
#include "base/random.h"
#include "settings/table.h"

namespace segue::bandit {
namespace {

std::vector<double> ReadNumbers() {
  size_t count = 0;
  std::cin >> count;
  std::vector<double> numbers(count);
  for (double& number : numbers) std::cin >> number;
  return numbers;
}

struct World {
  World() {
    std::cin >> days >> per_day >> delay >> actions;
    std::ranges::copy(ReadNumbers(), shares.begin());
    rates = ReadNumbers();
    means = ReadNumbers();
    pool_of = ReadNumbers();
    segments = rates.size() / days / actions;
    for (size_t i = 0; i < segments * actions; ++i) pools.push_back(ReadNumbers());
  }

  size_t days = 0, per_day = 0, delay = 0, actions = 0, segments = 0;
  Chances shares{};
  // By day, segment and action: the chance of a response, the mean outcome, and where a response's size is drawn from.
  std::vector<double> rates, means, pool_of;
  std::vector<std::vector<double>> pools;
};

void Play(const World& world, const Campaign& campaign, uint64_t seed) {
  Random random(seed);
  Evidence evidence;
  std::vector<std::vector<Observation>> waiting(world.delay);
  GroupedMean treated;
  GroupedMean held_out;
  double regret = 0;
  double inequality = 0;
  for (size_t day = 0; day < world.days; ++day) {
    std::vector<Observation>& today = waiting[day % world.delay];
    for (const Observation& observation : today) evidence.Add(campaign, observation);
    today.clear();

    const Policy policy(campaign, evidence);
    std::vector<Chances> chances;
    std::vector<std::vector<double>> rates(world.actions);
    for (SegmentId segment = 0; segment < world.segments; ++segment) {
      chances.push_back(policy.ChancesIn({segment}));
      const double* means = &world.means[(day * world.segments + segment) * world.actions];
      for (size_t action = 0; action < world.actions; ++action) {
        const double gap = *std::max_element(means, means + world.actions) - means[action];
        regret += world.per_day * world.shares[segment] * chances[segment][action] * gap;
        rates[action].push_back(chances[segment][action]);
      }
    }
    inequality += OverallInequality(rates) / world.days;

    for (size_t i = 0; i < world.per_day; ++i) {
      const SegmentId segment = Draw(world.shares, random.Uniform());
      const bool held = campaign.holdout > 0 && random.Uniform() < campaign.holdout;
      const size_t action = held ? 0 : Draw(chances[segment], random.Uniform());
      const size_t index = (day * world.segments + segment) * world.actions + action;
      const std::vector<double>& pool = world.pools[world.pool_of[index]];
      const double outcome = random.Uniform() < world.rates[index] ? pool[random.Below(pool.size())] : 0;
      today.push_back({{segment}, action, 0, static_cast<Timestamp>(day) * kDay, outcome});
      (held ? held_out : treated).Add(random.Below(GroupedMean::kGroups), 1, outcome, outcome != 0);
    }
  }
  const Estimate lift = Lift(treated, held_out);
  fmt::print("{} {} {} {}\n", regret, inequality, lift.value, lift.margin.value_or(NAN));
}

}  // namespace
}  // namespace segue::bandit

int main(int argc, char** argv) {
  const segue::bandit::World world;
  segue::ActionOptions options;
  segue::SettingsTable table;
  Declare(table, options);
  std::vector<std::string> settings = {"holdout=0"};
  for (size_t action = 1; action < world.actions; ++action) settings.push_back(fmt::format("actions=[a{}]", action));
  settings.insert(settings.end(), argv + 3, argv + argc);
  for (const std::string& setting : settings) {
    if (const absl::Status status = table.Set("campaigns.study." + setting); !status.ok()) {
      std::cerr << status << "\n";
      return 1;
    }
  }
  for (int run = 0; run < std::stoi(argv[2]); ++run) Play(world, options.campaigns[0], std::stoi(argv[1]) + run);
}
