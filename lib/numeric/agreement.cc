#include "numeric/agreement.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>

#include "numeric/rows.h"

namespace segue {
namespace {

struct Margins {
  std::vector<int64_t> rows;
  std::vector<int64_t> cols;
  int64_t total = 0;
};

Margins MarginsOf(const Contingency& table) {
  Margins margins{std::vector<int64_t>(table.rows()), std::vector<int64_t>(table.cols())};
  for (size_t row = 0; row < table.rows(); ++row) {
    for (size_t col = 0; col < table.cols(); ++col) {
      margins.rows[row] += table(row, col);
      margins.cols[col] += table(row, col);
    }
    margins.total += margins.rows[row];
  }
  return margins;
}

double Pairs(int64_t count) { return static_cast<double>(count) * static_cast<double>(count - 1) / 2; }

double PairsWithin(std::span<const int64_t> counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0, [](double sum, int64_t n) { return sum + Pairs(n); });
}

int InUse(const std::vector<int64_t>& counts) { return counts.size() - std::ranges::count(counts, 0); }

}  // namespace

Contingency CrossTabulate(const Labels& before, const Labels& after) {
  Contingency table(LabelCount(before), LabelCount(after));
  for (size_t i = 0; i < before.size(); ++i) ++table(before[i], after[i]);
  return table;
}

// Shortest augmenting paths with potentials, on the table padded with zeros to a square. Each row starts in the spare
// column `size`, and pushes others along the cheapest path to a free column.
std::vector<int> AlignLabels(const Contingency& table) {
  constexpr int64_t kFar = std::numeric_limits<int64_t>::max();
  const int size = std::max(table.rows(), table.cols());
  const auto cost = [&](int row, int col) { return row < table.rows() && col < table.cols() ? -table(row, col) : 0; };
  std::vector<int> row_of(size + 1, kUnmatched);
  std::vector<int64_t> row_potential(size);
  std::vector<int64_t> col_potential(size + 1);
  for (int row = 0; row < size; ++row) {
    std::vector<int64_t> slack(size + 1, kFar);
    std::vector<int> came_from(size + 1);
    std::vector<bool> reached(size + 1);
    int col = size;
    row_of[col] = row;
    while (row_of[col] != kUnmatched) {
      reached[col] = true;
      int next = size;
      for (int other = 0; other < size; ++other) {
        if (reached[other]) continue;
        const int64_t reduced = cost(row_of[col], other) - row_potential[row_of[col]] - col_potential[other];
        if (reduced < slack[other]) {
          slack[other] = reduced;
          came_from[other] = col;
        }
        if (slack[other] < slack[next]) next = other;
      }
      const int64_t step = slack[next];
      for (int other = 0; other <= size; ++other) {
        if (reached[other]) {
          row_potential[row_of[other]] += step;
          col_potential[other] -= step;
        } else {
          slack[other] -= step;
        }
      }
      col = next;
    }
    for (; col != size; col = came_from[col]) row_of[col] = row_of[came_from[col]];
  }
  row_of.resize(table.cols());
  std::ranges::replace_if(row_of, [&](int row) { return row >= table.rows(); }, kUnmatched);
  return row_of;
}

double AdjustedRandIndex(const Contingency& table) {
  const Margins margins = MarginsOf(table);
  const double both = PairsWithin({table.data(), table.size()});
  const double before = PairsWithin(margins.rows);
  const double after = PairsWithin(margins.cols);
  if (both == before && both == after) return 1;
  const double by_chance = before * after / Pairs(margins.total);
  return (both - by_chance) / ((before + after) / 2 - by_chance);
}

double MinimumErrorDistance(const Contingency& table) {
  const int64_t total = MarginsOf(table).total;
  const std::vector<int> row_of = AlignLabels(table);
  int64_t moved = total;
  for (size_t col = 0; col < table.cols(); ++col) {
    if (row_of[col] != kUnmatched) moved -= table(row_of[col], col);
  }
  return total == 0 ? 0 : static_cast<double>(moved) / total;
}

double NormalisedMinimumErrorDistance(const Contingency& table) {
  const Margins margins = MarginsOf(table);
  const int labels = std::max(InUse(margins.rows), InUse(margins.cols));
  return labels <= 1 ? 0 : MinimumErrorDistance(table) / (1 - 1.0 / labels);
}

}  // namespace segue
