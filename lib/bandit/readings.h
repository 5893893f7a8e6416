#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

// The statistics behind the pooled policy. Values are relative effects: 0.1 is about a tenth above the cell's usual
// level, so that one set of priors serves rates and amounts of any size.
namespace segue::bandit {

// A Gaussian measurement of one action in one cell. Readings of the same thing add up.
struct Reading {
  double precision = 0;  // one over the variance; zero for no measurement
  double weighted = 0;   // the value times the precision

  double value() const { return precision > 0 ? weighted / precision : 0; }
};

// By cell, then action.
using Readings = std::vector<Reading>;

// Turns logarithms of odds into probabilities.
inline void Normalise(std::vector<double>& odds) {
  const double largest = std::ranges::max(odds);
  double total = 0;
  for (double& each : odds) total += each = std::exp(each - largest);
  for (double& each : odds) each /= total;
}

struct Recollection {
  Readings readings;
  // By action: the variance from changes that may have come since it was last tried much, and gone unnoticed.
  std::vector<double> staleness;
};

// Adds up a history, oldest first, forgetting what came before each likely change in proportion to its likelihood.
// A change may touch one action, one cell or everything. A shift of all actions alike, such as a season, forgets
// nothing.
Recollection SinceLastChange(const std::vector<Readings>& history, size_t actions);

struct Belief {
  double mean = 0;
  double variance = 0;  // leaves out what a cell's actions share, so that two variances add up to their difference's
};

// Fits value = cell's level + action's effect + their interaction, and lets the data say how large effects and
// interactions are, starting from `typical_effect`. Returns beliefs by cell and action, then those for an unseen cell.
std::vector<Belief> PoolAcrossCells(const Readings& readings, size_t actions, double typical_effect);

}  // namespace segue::bandit
