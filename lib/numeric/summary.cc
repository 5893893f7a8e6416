#include "numeric/summary.h"

#include <algorithm>
#include <cmath>

namespace segue {
namespace {

struct CentralMoments {
  double second = 0;
  double third = 0;
};

CentralMoments MomentsOf(std::span<const double> values) {
  if (values.empty()) return {};
  const double mean = Mean(values);
  CentralMoments sums;
  for (const double value : values) {
    const double gap = value - mean;
    sums.second += gap * gap;
    sums.third += gap * gap * gap;
  }
  return {sums.second / values.size(), sums.third / values.size()};
}

}  // namespace

double Mean(std::span<const double> values) {
  if (values.empty()) return 0;
  // Measured from the first value, a constant sample has exactly that mean, and so exactly no spread.
  double sum = 0;
  for (const double value : values) sum += value - values.front();
  return values.front() + sum / values.size();
}

double StandardDeviation(std::span<const double> values) { return std::sqrt(MomentsOf(values).second); }

double Skewness(std::span<const double> values) {
  const CentralMoments moments = MomentsOf(values);
  const double scale = std::pow(moments.second, 1.5);
  return scale > 0 ? moments.third / scale : 0;
}

double Quantile(std::span<const double> sorted, double share) {
  if (sorted.empty()) return 0;
  const double position = share * (sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], position - below);
}

}  // namespace segue
