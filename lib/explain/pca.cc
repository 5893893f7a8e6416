#include "explain/pca.h"

#include <Eigen/Eigenvalues>
#include <algorithm>

namespace segue {

Projection ProjectOnPrincipalAxes(const Matrix& points, size_t axes) {
  // A row-major matrix is its own transpose in column-major order: here a point is a column.
  Eigen::MatrixXd centred = Eigen::MatrixXf::Map(points.data(), points.cols(), points.rows()).cast<double>();
  centred.colwise() -= centred.rowwise().mean().eval();
  const Eigen::MatrixXd scatter = centred * centred.transpose();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(scatter);

  Projection projection{Matrix(axes, points.cols()), std::vector<double>(axes), Matrix(points.rows(), axes)};
  for (size_t axis = 0; axis < std::min(axes, points.cols()); ++axis) {
    const Eigen::Index ascending = points.cols() - 1 - axis;
    Eigen::VectorXd direction = solver.eigenvectors().col(ascending);
    if (-direction.minCoeff() > direction.maxCoeff()) direction = -direction;
    std::ranges::copy_n(direction.data(), direction.size(), projection.axes.row(axis).begin());
    if (scatter.trace() > 0) {
      projection.variance_shares[axis] = std::max(solver.eigenvalues()[ascending], 0.0) / scatter.trace();
    }
    for (size_t row = 0; row < points.rows(); ++row)
      projection.coordinates(row, axis) = centred.col(row).dot(direction);
  }
  return projection;
}

}  // namespace segue
