#pragma once

#include <cstdint>

#include "numeric/matrix.h"

// Prototypes from which to improve on a segmentation while most customers stay where they are.
namespace segue {

// The `old_prototypes` among `old_points`, carried over to `points`, which are the same customers on similar axes.
Matrix CarryOver(const Matrix& old_prototypes, const Matrix& old_points, const Matrix& points);

// Those of the prototypes that are nearest to more than `least_share` of the points.
Matrix WithoutDeserted(const Matrix& points, const Matrix& prototypes, double least_share);

// The mean of each label in use.
Matrix MeansOf(const Matrix& points, const Labels& labels);

// One more prototype: that of the cluster which gains most from it is replaced by two.
Matrix SplitOne(const Matrix& points, const Matrix& prototypes, uint64_t seed);

// One fewer: the two clusters that lose least by it (Ward's criterion) get one between them.
Matrix MergeTwo(const Matrix& points, const Matrix& prototypes);

}  // namespace segue
