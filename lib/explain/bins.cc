#include "explain/bins.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace segue {
namespace {

using Entry = std::pair<float, uint32_t>;  // a value and its row

std::vector<float> Cuts(const std::vector<Entry>& sorted, CutPlacement placement) {
  size_t gaps = 0;
  for (size_t i = 1; i < sorted.size(); ++i) gaps += sorted[i - 1].first < sorted[i].first;
  // Every gap gets a cut if there are bins enough; otherwise a bin holds at least this many rows.
  const size_t bin_rows = gaps < BinnedColumn::kMaxBins ? 1 : sorted.size() / BinnedColumn::kMaxBins + 1;

  std::vector<float> cuts;
  for (size_t i = 1, bin_start = 0; i < sorted.size(); ++i) {
    const float low = sorted[i - 1].first;
    const float high = sorted[i].first;
    if (low == high || i - bin_start < bin_rows) continue;
    const float cut = placement == CutPlacement::kMidway ? std::midpoint(low, high) : RoundNumber(low);
    if (cuts.empty() || cuts.back() < cut) cuts.push_back(cut);
    bin_start = i;
  }
  return cuts;
}

}  // namespace

std::vector<BinnedColumn> BinColumns(const Matrix& points, CutPlacement placement) {
  std::vector<BinnedColumn> columns(points.cols());
  std::vector<Entry> sorted(points.rows());
  for (size_t col = 0; col < points.cols(); ++col) {
    for (size_t row = 0; row < points.rows(); ++row) sorted[row] = {points(row, col), row};
    std::ranges::sort(sorted, {}, &Entry::first);
    BinnedColumn& column = columns[col];
    column.cuts = Cuts(sorted, placement);
    column.bins.resize(points.rows());
    size_t bin = 0;
    for (const auto& [value, row] : sorted) {
      while (bin < column.cuts.size() && column.cuts[bin] < value) ++bin;
      column.bins[row] = bin;
    }
  }
  return columns;
}

double RoundNumber(double value) {
  if (value == 0) return 0;
  const double exponent = std::floor(std::log10(std::abs(value))) - 1;
  // Whole powers of ten are exact and their reciprocals are not.
  const double power = std::pow(10, std::abs(exponent));
  return exponent < 0 ? std::round(value * power) / power : std::round(value / power) * power;
}

}  // namespace segue
