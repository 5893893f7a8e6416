#include "bandit/fairness.h"

#include <cmath>
#include <numeric>

namespace segue::bandit {
namespace {

double Sum(const std::vector<double>& rates) { return std::reduce(rates.begin(), rates.end()); }

}  // namespace

double PaperGini(const std::vector<double>& rates) {
  const double total = Sum(rates);
  return total == 0 ? 0 : 1 - std::inner_product(rates.begin(), rates.end(), rates.begin(), 0.0) / (total * total);
}

double Inequality(const std::vector<double>& rates) {
  double gaps = 0;
  for (const double one : rates) {
    for (const double other : rates) gaps += std::abs(one - other);
  }
  return gaps == 0 ? 0 : gaps / (2 * rates.size() * Sum(rates));
}

double OverallInequality(const std::vector<std::vector<double>>& rates_by_action) {
  double index = 0;
  for (const std::vector<double>& rates : rates_by_action) {
    if (!rates.empty()) index += Inequality(rates) * Sum(rates) / rates.size();
  }
  return index;
}

}  // namespace segue::bandit
