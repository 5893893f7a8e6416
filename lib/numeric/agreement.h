#pragma once

#include <cstdint>
#include <vector>

#include "numeric/matrix.h"

// How two labellings of the same points agree, whatever their labels are called.
namespace segue {

// Entry (i, j) counts the points labelled i before and j after.
using Contingency = BasicMatrix<int64_t>;
Contingency CrossTabulate(const Labels& before, const Labels& after);

inline constexpr int kUnmatched = -1;

// The one-to-one matching with the greatest total (the Hungarian method): for each column, its row, or kUnmatched
// when there are more columns than rows. So for each new label, the old label that it continues. A matched pair may
// have no points in common.
std::vector<int> AlignLabels(const Contingency& table);

// 1 for the same partition, near 0 for unrelated ones.
double AdjustedRandIndex(const Contingency& table);
// MED: the share of points whose label changes under the best alignment.
double MinimumErrorDistance(const Contingency& table);
// NMED: MED over its worst case 1 - 1/K, for K the greater number of labels in use; zero when K is 1.
double NormalisedMinimumErrorDistance(const Contingency& table);

}  // namespace segue
