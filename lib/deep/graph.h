#pragma once

#include <cstddef>
#include <cstdint>

#include "numeric/matrix.h"

namespace segue {

// A row for each point, listing the rows nearest to it.
using Neighbours = BasicMatrix<uint32_t>;

// Exactly the nearest `count`, or all the points if there are fewer. A point counts as its own neighbour, and ties
// go to the earlier row. Takes time quadratic in the points.
Neighbours NearestNeighbours(const Matrix& points, size_t count);

// For each point, the number of its connected part of the graph. Parts are numbered from the largest.
Labels ConnectedParts(const Neighbours& neighbours);

// The leading eigenvectors, as columns, of a random walk on the graph in which two points are joined once for each that
// lists the other. Each connected part of the graph gives one that marks it, the largest part first. There are fewer
// than `count` if the graph is too small, or the solver does not converge on them all.
Matrix RandomWalkEigenvectors(const Neighbours& neighbours, size_t count);

}  // namespace segue
