#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <cmath>

#include "bandit/options.h"
#include "bandit/readings.h"

namespace segue::bandit {
namespace {

using Vector = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMaxActions, 1>;
using Square = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxActions, kMaxActions>;

// One guess at a standard deviation, as a multiple of the typical effect.
struct Guess {
  double multiple;
  double prior;
};
constexpr std::array<Guess, 3> kEffects = {{{1, 0.8}, {3, 0.17}, {10, 0.03}}};
constexpr std::array<Guess, 4> kInteractions = {{{0.15, 0.06}, {0.5, 0.45}, {1.5, 0.44}, {5, 0.05}}};
// Readings are centred on their cell's usual level, so what is left of it is small.
constexpr double kLevelPrecision = 8;

// What the cells say about the actions' effects, once their levels and interactions are integrated out.
class Pool {
 public:
  Pool(const Readings& readings, size_t actions, double interaction_variance)
      : readings_(readings),
        actions_(actions),
        interaction_variance_(interaction_variance),
        precision_(Square::Zero(actions, actions)),
        weighted_(Vector::Zero(actions)),
        total_weights_(Vector::Zero(actions)) {
    for (size_t cell = 0; cell < readings.size() / actions; ++cell) {
      const auto [weights, values] = Row(cell);
      const double level_precision = kLevelPrecision + weights.sum();
      const double level = weights.dot(values) / level_precision;
      for (size_t action = 0; action < actions; ++action) {
        precision_.col(action) -= weights * (weights[action] / level_precision);
        weighted_[action] += weights[action] * (values[action] - level);
        log_likelihood_ += std::log(1 - weights[action] * interaction_variance) / 2 -
                           weights[action] * values[action] * (values[action] - level) / 2;
      }
      log_likelihood_ -= std::log(level_precision) / 2;
      total_weights_ += weights;
    }
    precision_.diagonal() += total_weights_;
  }

  // Fills `beliefs`, and returns the logarithm of the marginal likelihood.
  double Solve(double effect_variance, std::vector<Belief>& beliefs) const {
    Square precision = precision_;
    precision.diagonal().array() += 1 / effect_variance;
    const Eigen::LLT<Square> factors(precision);
    const Vector effects = factors.solve(weighted_);
    for (size_t cell = 0; cell <= readings_.size() / actions_; ++cell) {
      const auto [weights, values] = Row(cell);
      const double level_precision = kLevelPrecision + weights.sum();
      const double level = weights.dot(values - effects) / level_precision;
      const double most_own = weights.maxCoeff() * interaction_variance_;
      for (size_t action = 0; action < actions_; ++action) {
        const double own = weights[action] * interaction_variance_;  // how far the cell's own reading is believed
        const double effect_doubt = 1 / (1 / effect_variance + total_weights_[action]);
        beliefs.push_back({own * values[action] + (1 - own) * (level + effects[action]),
                           (1 - own) * (interaction_variance_ + (1 - own) * effect_doubt) +
                               (most_own - own) * (most_own - own) / level_precision});
      }
    }
    double log_likelihood = log_likelihood_ + weighted_.dot(effects) / 2;
    for (size_t action = 0; action < actions_; ++action) {
      log_likelihood -= std::log(factors.matrixLLT()(action, action) * std::sqrt(effect_variance));
    }
    return log_likelihood;
  }

 private:
  // A cell's values, and their precisions as measurements of level + effect. Past the last cell there are none.
  std::pair<Vector, Vector> Row(size_t cell) const {
    std::pair<Vector, Vector> row(Vector::Zero(actions_), Vector::Zero(actions_));
    for (size_t action = 0; cell * actions_ < readings_.size() && action < actions_; ++action) {
      const Reading& reading = readings_[cell * actions_ + action];
      row.first[action] = reading.precision / (1 + reading.precision * interaction_variance_);
      row.second[action] = reading.value();
    }
    return row;
  }

  const Readings& readings_;
  size_t actions_;
  double interaction_variance_;
  Square precision_;
  Vector weighted_;
  Vector total_weights_;
  double log_likelihood_ = 0;
};

}  // namespace

std::vector<Belief> PoolAcrossCells(const Readings& readings, size_t actions, double typical_effect) {
  const auto variance = [&](const Guess& guess) { return std::pow(guess.multiple * typical_effect, 2); };
  std::vector<Belief> fits;  // one set of beliefs after another
  std::vector<double> weights;
  for (const Guess& interaction : kInteractions) {
    const Pool pool(readings, actions, variance(interaction));
    for (const Guess& effect : kEffects) {
      weights.push_back(pool.Solve(variance(effect), fits) + std::log(interaction.prior * effect.prior));
    }
  }
  Normalise(weights);

  std::vector<Belief> beliefs(readings.size() + actions);
  for (size_t i = 0; i < beliefs.size(); ++i) {
    for (size_t fit = 0; fit < weights.size(); ++fit)
      beliefs[i].mean += weights[fit] * fits[fit * beliefs.size() + i].mean;
    for (size_t fit = 0; fit < weights.size(); ++fit) {
      const Belief& belief = fits[fit * beliefs.size() + i];
      beliefs[i].variance += weights[fit] * (belief.variance + std::pow(belief.mean - beliefs[i].mean, 2));
    }
  }
  return beliefs;
}

}  // namespace segue::bandit
