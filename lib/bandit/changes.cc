#include <algorithm>
#include <cmath>
#include <span>

#include "bandit/readings.h"

namespace segue::bandit {
namespace {

// Prior odds of each kind of change at one boundary between blocks, against none.
constexpr double kShiftOdds = 0.002;
constexpr double kEverythingOdds = 0.001;
constexpr double kOneActionOdds = 0.003;
constexpr double kOneCellOdds = 0.01;
// Further odds, spread over the history by its length. Without them, outcomes too noisy to ever prove a change would
// never be forgotten.
constexpr double kShiftsInHistory = 0.8;
constexpr double kUpheavalsInHistory = 2.5;
constexpr double kOneActionChangesInHistory = 0.45;
// Variances of a change: the part that an action has in all cells, and each cell's own.
constexpr double kSharedJump = 0.3;
constexpr double kOwnJump = 0.02;

// The likelihood of some differences, as a function of a shift x that they share, relative to there being no change:
// exp(log_scale + weighted x - precision x^2 / 2).
struct Likelihood {
  double precision = 0;
  double weighted = 0;
  double log_scale = 0;

  void operator+=(const Likelihood& other) {
    precision += other.precision;
    weighted += other.weighted;
    log_scale += other.log_scale;
  }
  // Integrates out a further shared jump of this variance.
  Likelihood WithJump(double variance) const {
    const double kept = 1 / (1 + precision * variance);
    return {precision * kept, weighted * kept,
            log_scale + (weighted * weighted * variance * kept + std::log(kept)) / 2};
  }
};

Likelihood Difference(const Reading& before, const Reading& after) {
  if (before.precision <= 0 || after.precision <= 0) return {};
  const double precision = before.precision * after.precision / (before.precision + after.precision);
  return {precision, precision * (after.value() - before.value())};
}

// Posterior probabilities of what happened at one boundary.
struct Change {
  double shift = 0;
  std::vector<double> of_action;  // that it changed, alone or with all the others
  std::vector<double> of_cell;
  // By action: what it would add to the variance to allow for a change of its own that is neither proven nor ruled out.
  std::vector<double> unsettled;
};

// `share` is that of the history which lies in the block after the boundary.
Change Weigh(const Readings& before, const Readings& after, size_t actions, double share) {
  const size_t cells = before.size() / actions;
  Likelihood steady;
  std::vector<Likelihood> action_changed(actions);
  std::vector<double> odds(actions + cells);  // logarithms at first
  for (size_t cell = 0; cell < cells; ++cell) {
    for (size_t action = 0; action < actions; ++action) {
      const Likelihood pair = Difference(before[cell * actions + action], after[cell * actions + action]);
      if (pair.precision == 0) continue;
      steady += pair;
      action_changed[action] += pair.WithJump(kOwnJump);
      odds[actions + cell] += pair.WithJump(kSharedJump + kOwnJump).log_scale;
    }
    odds[actions + cell] += std::log(kOneCellOdds / cells);
  }
  double everything = std::log(kEverythingOdds + kUpheavalsInHistory * share);
  for (size_t action = 0; action < actions; ++action) {
    const double evidence = action_changed[action].WithJump(kSharedJump).log_scale;
    everything += evidence;
    odds[action] = evidence + std::log((kOneActionOdds + kOneActionChangesInHistory * share) / actions);
  }
  odds.insert(
      odds.end(),
      {everything, steady.WithJump(kSharedJump).log_scale + std::log(kShiftOdds + kShiftsInHistory * share), 0});

  Normalise(odds);
  Change change{odds[actions + cells + 1],
                {odds.begin(), odds.begin() + actions},
                {odds.begin() + actions, odds.begin() + actions + cells}};
  for (size_t action = 0; action < actions; ++action) {
    const double alone = odds[action];
    change.unsettled.push_back(alone * (1 - alone) / (1 / kSharedJump + action_changed[action].precision));
    change.of_action[action] += odds[actions + cells];
  }
  return change;
}

// Cubed, so that the faint suspicions raised at every boundary do not add up to steady forgetting.
double JumpVariance(double probability) { return probability * probability * probability * kSharedJump; }

// The share of its precision that a reading keeps after a jump of this probability.
double Kept(double precision, double probability) {
  const double unchanged = std::max(0.0, 1 - probability);
  return unchanged / (unchanged + precision * JumpVariance(probability) + 1e-12);
}

void Forget(const Change& change, Readings& past) {
  const size_t actions = change.of_action.size();
  for (size_t action = 0; action < actions; ++action) {
    double pooled = 0;
    for (size_t i = action; i < past.size(); i += actions) pooled += past[i].precision;
    const double action_kept = Kept(pooled, change.of_action[action]);
    for (size_t i = action; i < past.size(); i += actions) {
      const double kept = action_kept * Kept(past[i].precision * action_kept, change.of_cell[i / actions]);
      past[i] = {past[i].precision * kept, past[i].weighted * kept};
    }
  }
}

// Moves the past to the level of the next block, so that actions tried in different seasons stay comparable.
void Relevel(double shift_probability, const Readings& next, Readings& past) {
  Likelihood shift;
  for (size_t i = 0; i < past.size(); ++i) shift += Difference(past[i], next[i]);
  const double variance = JumpVariance(shift_probability);
  const double step = shift.weighted * variance / (1 + shift.precision * variance);
  for (Reading& reading : past) reading.weighted += step * reading.precision;
}

double Precision(const Readings& readings) {
  double sum = 0;
  for (const Reading& reading : readings) sum += reading.precision;
  return sum;
}

void Accumulate(const Readings& more, Readings& sum) {
  for (size_t i = 0; i < sum.size(); ++i) {
    sum[i].precision += more[i].precision;
    sum[i].weighted += more[i].weighted;
  }
}

}  // namespace

Recollection SinceLastChange(const std::vector<Readings>& history, size_t actions) {
  std::vector<Readings> onwards = history;
  for (size_t block = history.size() - 1; block > 0; --block) Accumulate(onwards[block], onwards[block - 1]);
  Readings past = history.front();
  std::vector<double> staleness(actions);
  for (size_t block = 1; block < history.size(); ++block) {
    const Change change =
        Weigh(past, onwards[block], actions, Precision(history[block]) / (Precision(onwards[0]) + 1e-9));
    Relevel(change.shift, history[block], past);
    Forget(change, past);
    Accumulate(history[block], past);
    for (size_t action = 0; action < actions; ++action) {
      staleness[action] = staleness[action] * std::max(0.0, 1 - change.of_action[action]) + change.unsettled[action];
    }
  }
  return {std::move(past), std::move(staleness)};
}

}  // namespace segue::bandit
