#include "numeric/drift.h"

#include <algorithm>
#include <cmath>

#include "numeric/sort.h"
#include "numeric/summary.h"

namespace segue {
namespace {

// Kolmogorov's limiting distribution exceeds this 1% of the time.
constexpr double kKolmogorovOnePercent = 1.628;

// Walks both sorted samples, following the gap between their distribution functions.
Drift CompareDistributionFunctions(const std::vector<double>& a, const std::vector<double>& b) {
  Drift drift;
  double gap = 0;
  double previous = 0;
  for (size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    const double value = j == b.size() || (i < a.size() && a[i] < b[j]) ? a[i] : b[j];
    drift.wasserstein += gap * (value - previous);
    while (i < a.size() && !(a[i] > value)) ++i;
    while (j < b.size() && !(b[j] > value)) ++j;
    gap = std::abs(static_cast<double>(i) / a.size() - static_cast<double>(j) / b.size());
    drift.ks = std::max(drift.ks, gap);
    previous = value;
  }
  return drift;
}

// Bin i is (edges[i - 1], edges[i]], and the last has no upper edge.
std::vector<double> SmoothedShares(const std::vector<double>& sorted, const std::vector<double>& edges) {
  std::vector<double> shares;
  auto begin = sorted.begin();
  for (size_t bin = 0; bin <= edges.size(); ++bin) {
    const auto end = bin < edges.size() ? std::upper_bound(begin, sorted.end(), edges[bin]) : sorted.end();
    shares.push_back((end - begin + 0.5) / (sorted.size() + 0.5 * (edges.size() + 1)));
    begin = end;
  }
  return shares;
}

double Divergence(const std::vector<double>& reference, const std::vector<double>& current, int bins) {
  std::vector<double> edges;
  for (int bin = 1; bin < bins; ++bin) {
    const double edge = Quantile(reference, static_cast<double>(bin) / bins);
    if (edges.empty() || edge > edges.back()) edges.push_back(edge);
  }
  const std::vector<double> expected = SmoothedShares(reference, edges);
  const std::vector<double> seen = SmoothedShares(current, edges);
  double divergence = 0;
  for (size_t bin = 0; bin < seen.size(); ++bin) divergence += seen[bin] * std::log(seen[bin] / expected[bin]);
  return divergence;
}

}  // namespace

Drift MeasureDrift(std::vector<double> reference, std::vector<double> current, const DriftOptions& options) {
  if (reference.empty() || current.empty()) return {};
  SortNumbers(reference);
  SortNumbers(current);
  Drift drift = CompareDistributionFunctions(reference, current);
  drift.kl = Divergence(reference, current, options.bins);
  const double chance = kKolmogorovOnePercent * std::sqrt(1.0 / reference.size() + 1.0 / current.size());
  reference.insert(reference.end(), current.begin(), current.end());
  const double spread = StandardDeviation(reference);
  drift.scaled_wasserstein = spread > 0 ? drift.wasserstein / spread : 0;
  drift.alarm = drift.ks > chance && (drift.ks >= options.ks || drift.kl >= options.kl ||
                                      drift.scaled_wasserstein >= options.scaled_wasserstein);
  return drift;
}

}  // namespace segue
