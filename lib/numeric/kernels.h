#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "numeric/distance.h"
#include "numeric/matrix.h"
#include "numeric/point_blocks.h"

// The hot loops, compiled for several instruction sets and chosen at run time. An array with an entry for each point
// of a PointBlocks must have its padded_size().
namespace segue::kernels {

// For each point, its nearest centre and the squared distance to it. Ties go to the lower index.
void NearestCentres(const PointBlocks& points, const Matrix& centres, int* labels, float* squared_distances);

// Lowers `closest` to the squared distances from `centre`, into `lowered`, which may be the same array. Returns the
// sum of `lowered` times `weights`, which are zero for the spare lanes.
double LowerDistances(const PointBlocks& points, const float* centre, const float* weights, const float* closest,
                      float* lowered);

// sums += weight * point
void AddScaled(std::span<const float> point, double weight, double* sums);

// For each i, adds the point rows[i] times weights[i] to row labels[i] of `sums`. No rows means all the points, and no
// weights means ones.
void AddByLabel(const Matrix& points, std::span<const size_t> rows, std::span<const float> weights, const int* labels,
                BasicMatrix<double>& sums);

inline constexpr size_t kSkipNone = SIZE_MAX;

// The nearest of `points` to `target`, other than number `skip`. Ties go to the lower index.
Nearest NearestPoint(const PointBlocks& points, const float* target, size_t skip = kSkipNone);

// For clusters with centres `points` and sizes 1 / `inverse_sizes`: the one that adds the least inertia when joined
// to cluster `own`, whose centre is `target`. `squared_distance` is that inertia.
Nearest CheapestJoin(const PointBlocks& points, const float* inverse_sizes, const float* target, size_t own);

// The most points of one side of AddDistanceSums: few enough for the first-level cache and for single-precision sums.
inline constexpr size_t kTilePoints = 512;

// Adds, to each point's sum, its distances to all the points of the other side. If the sides are the same object,
// pass the same sums twice: each pair is counted once. The sums need no padding.
void AddDistanceSums(const PointBlocks& left, const PointBlocks& right, double* left_sums, double* right_sums);

}  // namespace segue::kernels
