#include "numeric/summary.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace segue {
namespace {

// std::transform_reduce may add in any order, so the additions need not wait for each other.
template <typename Term>
double MeanOf(std::span<const double> values, Term term) {
  return values.empty() ? 0
                        : std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(), term) / values.size();
}

double Variance(std::span<const double> values) {
  return MeanOf(values, [mean = Mean(values)](double value) { return (value - mean) * (value - mean); });
}

}  // namespace

double Mean(std::span<const double> values) {
  if (values.empty()) return 0;
  // Measured from the first value, a constant sample has exactly that mean, and so exactly no spread.
  return values.front() + MeanOf(values, [first = values.front()](double value) { return value - first; });
}

double StandardDeviation(std::span<const double> values) { return std::sqrt(Variance(values)); }

double Skewness(std::span<const double> values) {
  const double scale = std::pow(Variance(values), 1.5);
  const auto cube = [mean = Mean(values)](double value) { return (value - mean) * (value - mean) * (value - mean); };
  return scale > 0 ? MeanOf(values, cube) / scale : 0;
}

double Quantile(std::span<const double> sorted, double share) {
  if (sorted.empty()) return 0;
  const double position = share * (sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], position - below);
}

}  // namespace segue
