#include "numeric/rows.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/random.h"

namespace segue {

std::vector<size_t> SampleRows(size_t total, size_t count, uint64_t seed) {
  std::vector<size_t> rows;
  if (count == 0 || count >= total) {
    rows.resize(total);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }
  // Floyd's algorithm, on a bit set that is then read in order.
  Random random(seed);
  std::vector<uint64_t> taken((total + 63) / 64);
  for (size_t last = total - count; last < total; ++last) {
    size_t row = random.Below(last + 1);
    if (taken[row / 64] >> (row % 64) & 1) row = last;
    taken[row / 64] |= uint64_t{1} << (row % 64);
  }
  rows.reserve(count);
  for (size_t word = 0; word < taken.size(); ++word) {
    for (uint64_t bits = taken[word]; bits != 0; bits &= bits - 1) rows.push_back(word * 64 + std::countr_zero(bits));
  }
  return rows;
}

Matrix SelectRows(const Matrix& points, std::span<const size_t> rows) {
  Matrix selected(rows.size(), points.cols());
  for (size_t i = 0; i < rows.size(); ++i) std::ranges::copy(points.row(rows[i]), selected.row(i).begin());
  return selected;
}

std::vector<double> Column(const Matrix& points, size_t col) {
  std::vector<double> values(points.rows());
  for (size_t row = 0; row < points.rows(); ++row) values[row] = points(row, col);
  return values;
}

int LabelCount(const Labels& labels) { return labels.empty() ? 0 : std::ranges::max(labels) + 1; }

GroupMeans MeansByLabel(const Matrix& points, const Labels& labels, std::span<const float> weights) {
  const int count = LabelCount(labels);
  GroupMeans groups{BasicMatrix<double>(count, points.cols()), std::vector<double>(count)};
  for (size_t row = 0; row < points.rows(); ++row) {
    const double weight = weights.empty() ? 1 : weights[row];
    groups.sizes[labels[row]] += weight;
    for (size_t col = 0; col < points.cols(); ++col) groups.means(labels[row], col) += weight * points(row, col);
  }
  for (int label = 0; label < count; ++label) {
    if (groups.sizes[label] == 0) continue;
    for (double& sum : groups.means.row(label)) sum /= groups.sizes[label];
  }
  return groups;
}

}  // namespace segue
