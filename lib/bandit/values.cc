#include "bandit/values.h"

#include <algorithm>
#include <cmath>

namespace segue::bandit {
namespace {

// How far actions usually move the rate of response, and the size of one.
constexpr double kTypicalRateEffect = 0.3;
constexpr double kTypicalSizeEffect = 0.03;
// A cell's usual level starts from the campaign's, which counts for this many responses.
constexpr double kPriorHits = 15;

// Relates one cell's rates or sizes to relative effects.
struct Scale {
  double centre = 0;
  double unit = 1;
};

// One quantity measured in every cell.
struct Measure {
  std::vector<Scale> scales;  // by cell, then for an unseen one
  std::vector<double> noise;  // the variance of one observation, by cell and action
  double Tally::* count;
  double Tally::* sum;
  double exposure = 1;  // how much of an unnoticed change is expected to show in it
};

struct Totals {
  Totals(const Evidence& evidence, size_t actions) : pairs(evidence.Totals()), cells(evidence.cells.size() + 1) {
    for (size_t i = 0; i < pairs.size(); ++i) {
      cells[i / actions].Add(pairs[i]);
      all.Add(pairs[i]);
    }
  }

  std::vector<Tally> pairs;
  std::vector<Tally> cells;  // the last is the unseen one
  Tally all;
};

double ShrunkRate(const Tally& tally, double prior) {
  const double weight = kPriorHits / std::min(prior, 1 - prior);
  return (tally.hits + prior * weight) / (tally.count + weight);
}

Measure Rates(const Totals& totals, size_t actions) {
  Measure measure{.count = &Tally::count, .sum = &Tally::hits};
  const double overall = (totals.all.hits + 1) / (totals.all.count + 2);
  for (const Tally& cell : totals.cells) {
    const double rate = ShrunkRate(cell, overall);
    measure.scales.push_back({rate, rate * (1 - rate)});
  }
  for (size_t i = 0; i < totals.pairs.size(); ++i) {
    const double rate = ShrunkRate(totals.pairs[i], measure.scales[i / actions].centre);
    measure.noise.push_back(rate * (1 - rate));
  }
  return measure;
}

Measure Sizes(const Totals& totals, size_t actions) {
  // Where few respond, a change shows in how many do. Where all do, it can only show in the sizes.
  Measure measure{.count = &Tally::hits, .sum = &Tally::sum, .exposure = totals.all.hits / totals.all.count};
  for (Tally cell : totals.cells) {
    cell.Add(totals.all, kPriorHits / std::max(kPriorHits, totals.all.hits));
    const double mean = cell.sum / cell.hits;
    const double square = cell.squares / cell.hits;
    measure.scales.push_back({mean, std::sqrt(square)});
    // The second term keeps a few sizes that happen to agree from passing for certainty.
    measure.noise.insert(measure.noise.end(), actions, std::max(0.0, square - mean * mean) + square / (1 + cell.hits));
  }
  return measure;
}

std::vector<Belief> Believe(const Evidence& evidence, const Measure& measure, size_t actions, double typical_effect) {
  std::vector<Readings> history;
  for (const Block& block : evidence.blocks) {
    Readings& readings = history.emplace_back(block.tallies.size());
    for (size_t i = 0; i < readings.size(); ++i) {
      const auto [centre, unit] = measure.scales[i / actions];
      const double count = block.tallies[i].*measure.count;
      const double gain = unit / measure.noise[i];
      readings[i] = {count * unit * gain, (block.tallies[i].*measure.sum - count * centre) * gain};
    }
  }
  const Recollection recalled = SinceLastChange(history, actions);
  std::vector<Belief> beliefs = PoolAcrossCells(recalled.readings, actions, typical_effect);
  for (size_t i = 0; i < beliefs.size(); ++i) {
    const auto [centre, unit] = measure.scales[i / actions];
    const double variance = beliefs[i].variance + measure.exposure * recalled.staleness[i % actions];
    beliefs[i] = {centre + unit * beliefs[i].mean, unit * unit * variance};
  }
  return beliefs;
}

}  // namespace

std::vector<Belief> WindowedValues(const Campaign& campaign, const Evidence& evidence) {
  const size_t actions = campaign.actions.size();
  const std::vector<Tally> totals = evidence.Totals();
  std::vector<Belief> values(totals.size() + actions);
  for (size_t i = 0; i < totals.size(); ++i) {
    const Tally& total = totals[i];
    double& value = values[i].mean;
    if (campaign.policy.learning_rate > 0) {
      for (const Block& block : evidence.blocks) value += block.tallies[i].pulled - block.tallies[i].pull * value;
    } else if (total.count > 0) {
      const double size = total.hits > 0 ? total.sum / total.hits : 0;
      value = ExpectedReward(campaign, campaign.actions[i % actions], total.hits / total.count, size);
    }
  }
  return values;
}

std::vector<Belief> PooledValues(const Campaign& campaign, const Evidence& evidence) {
  const size_t actions = campaign.actions.size();
  const Totals totals(evidence, actions);
  std::vector<Belief> values(totals.pairs.size() + actions);
  if (totals.all.squares == 0) return values;  // until someone responds, nothing says what a response is worth

  const std::vector<Belief> rates = Believe(evidence, Rates(totals, actions), actions, kTypicalRateEffect);
  const bool yes_or_no = totals.all.sum == totals.all.hits && totals.all.squares == totals.all.hits;
  const std::vector<Belief> sizes = yes_or_no ? std::vector(values.size(), Belief{1, 0})
                                              : Believe(evidence, Sizes(totals, actions), actions, kTypicalSizeEffect);
  for (size_t i = 0; i < values.size(); ++i) {
    const auto reward = [&](double rate, double size) {
      return ExpectedReward(campaign, campaign.actions[i % actions], rate, size);
    };
    const double rate = std::clamp(rates[i].mean, 0.0, 1.0);
    const double size = sizes[i].mean;
    const double mean = reward(rate, size);
    values[i] = {mean, std::pow(reward(rate + std::sqrt(rates[i].variance), size) - mean, 2) +
                           std::pow(reward(rate, size + std::sqrt(sizes[i].variance)) - mean, 2)};
  }
  return values;
}

}  // namespace segue::bandit
