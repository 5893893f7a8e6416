#include "gate/foresight.h"

#include <algorithm>
#include <cmath>

#include "numeric/rows.h"
#include "numeric/summary.h"

namespace segue {
namespace {

constexpr size_t kFewestOutcomes = 30;

}  // namespace

Foresight MeasureForesight(const Labels& labels, std::span<const float> outcomes) {
  if (outcomes.size() < kFewestOutcomes || std::ranges::min(outcomes) == std::ranges::max(outcomes)) return {};
  Matrix column(outcomes.size(), 1);
  std::ranges::copy(outcomes, column.data());
  const GroupMeans groups = MeansByLabel(column, labels);
  const auto customers = static_cast<double>(outcomes.size());
  const double used = std::ranges::count_if(groups.sizes, [](double size) { return size > 0; });
  if (customers < 2 * used) return {};

  const double variance = std::pow(StandardDeviation(Column(column, 0)), 2);
  const double scale = (customers - 1) / (customers - used) / variance;
  Foresight foresight;
  foresight.parts.resize(outcomes.size());
  double total = 0;
  for (size_t row = 0; row < outcomes.size(); ++row) {
    const double error = outcomes[row] - groups.means(labels[row], 0);
    total += foresight.parts[row] = static_cast<float>(1 - scale * error * error);
  }
  foresight.share = total / customers;
  // With no effect, customers * share is about a centred chi-square with used - 1 degrees of freedom.
  const double chance = 4 * std::sqrt(2 * used) / customers;
  foresight.signal = *foresight.share >= std::max(kSmallestSignal, chance);
  return foresight;
}

double PairedError(std::span<const float> a, std::span<const float> b) {
  if (a.size() != b.size() || a.size() < 2) return 0;
  std::vector<double> differences(a.size());
  std::ranges::transform(a, b, differences.begin(), std::minus<double>());
  return StandardDeviation(differences) / std::sqrt(static_cast<double>(a.size() - 1));
}

}  // namespace segue
