#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "numeric/matrix.h"

// Choosing and summarising the rows of a matrix.
namespace segue {

// `count` distinct numbers below `total`, ascending; all of them if `count` is zero or at least `total`.
std::vector<size_t> SampleRows(size_t total, size_t count, uint64_t seed);
Matrix SelectRows(const Matrix& points, std::span<const size_t> rows);
std::vector<double> Column(const Matrix& points, size_t col);

// One more than the highest label.
int LabelCount(const Labels& labels);

// One row for each label below LabelCount; an unused label has size zero and a zero mean.
struct GroupMeans {
  BasicMatrix<double> means;
  std::vector<double> sizes;
};
// `weights` is empty, or has one entry a row.
GroupMeans MeansByLabel(const Matrix& points, const Labels& labels, std::span<const float> weights = {});

}  // namespace segue
