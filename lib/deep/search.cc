#include "deep/search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/random.h"
#include "deep/q_network.h"
#include "numeric/agreement.h"
#include "numeric/summary.h"

namespace segue {
namespace {

constexpr QNetwork::Choices kHeadSizes = {Configuration::kMaxK - Configuration::kMinK + 1,
                                          Configuration::kMaxLatent - Configuration::kMinLatent + 1, 2};
constexpr int kStepsPerEpisode = 8;
constexpr int kEpisodesPerFreeze = 10;
constexpr float kLearningRate = 1e-3;

Configuration ConfigurationOf(const QNetwork::Choices& choices) {
  return {.k = Configuration::kMinK + static_cast<int>(choices[0]),
          .latent = Configuration::kMinLatent + static_cast<int>(choices[1]),
          .spectral = choices[2] == 1};
}

// The unbounded parts are on a log scale, so that none swamps the others.
QNetwork::State StateAfter(const TrialResult& result, const Labels& earlier_labels) {
  const auto squash = [](double value) { return static_cast<float>(std::asinh(value)); };
  return {squash(result.mean_distance), squash(result.distance_deviation),
          squash(result.inertia / result.labels.size()), squash(result.reward),
          static_cast<float>(AdjustedRandIndex(CrossTabulate(earlier_labels, result.labels)))};
}

// Rewards are standardised: were they all positive, whichever action was tried most would look best.
void Replay(const std::vector<QNetwork::Transition>& memory, QNetwork& network, Random& random) {
  std::vector<double> rewards(memory.size());
  std::ranges::transform(memory, rewards.begin(), &QNetwork::Transition::reward);
  const double mean = Mean(rewards);
  const double deviation = std::max(StandardDeviation(rewards), 1e-6);
  std::vector<QNetwork::Transition> batch(std::min(memory.size(), QNetwork::kMaxBatch));
  for (int step = 0; step < kStepsPerEpisode; ++step) {
    for (QNetwork::Transition& transition : batch) {
      transition = memory[random.Below(memory.size())];
      transition.reward = (transition.reward - mean) / deviation;
    }
    network.Learn(batch, kLearningRate);
  }
}

}  // namespace

std::vector<Episode> SearchConfigurations(const std::function<TrialResult(Configuration)>& attempt,
                                          const SearchOptions& options, uint64_t seed) {
  Random random(seed);
  QNetwork network(kHeadSizes, options.discount, random);
  std::vector<QNetwork::Transition> memory;

  TrialResult latest = attempt({});
  std::vector<Episode> episodes = {{.reward = latest.reward}};
  QNetwork::State state = StateAfter(latest, latest.labels);
  double exploration = options.exploration;
  const bool learns = options.method == SearchMethod::kQNetwork;
  for (int episode = 1; episode <= options.episodes; ++episode) {
    QNetwork::Choices choices = network.Best(state);
    if (!learns || random.Uniform() < exploration) {
      for (size_t head = 0; head < QNetwork::kHeads; ++head) choices[head] = random.Below(kHeadSizes[head]);
    }
    const TrialResult earlier = std::exchange(latest, attempt(ConfigurationOf(choices)));
    episodes.push_back({ConfigurationOf(choices), latest.reward});
    if (!learns) continue;

    memory.push_back({state, choices, static_cast<float>(latest.reward), StateAfter(latest, earlier.labels)});
    state = memory.back().next;
    Replay(memory, network, random);
    if (episode % kEpisodesPerFreeze == 0) network.Freeze();
    exploration = std::max(options.min_exploration, exploration * options.exploration_decay);
  }
  return episodes;
}

Episode BestEpisode(const std::vector<Episode>& episodes) { return std::ranges::max(episodes, {}, &Episode::reward); }

}  // namespace segue
