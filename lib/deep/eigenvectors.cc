#include <Spectra/SymEigsSolver.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "deep/graph.h"

namespace segue {
namespace {

// D^-1/2 A D^-1/2, for adjacency A and degrees D, as Spectra wants it. Each connected part has a known eigenvector of
// eigenvalue one. Lanczos' method can miss repeats of an eigenvalue, so those are moved to -1, out of its way.
class WalkOperator {
 public:
  using Scalar = double;

  explicit WalkOperator(const Neighbours& neighbours)
      : neighbours_(neighbours),
        parts_(ConnectedParts(neighbours)),
        volumes_(std::ranges::max(parts_) + 1),
        degrees_(Eigen::ArrayXd::Zero(rows())) {
    for (Eigen::Index node = 0; node < rows(); ++node) {
      for (const uint32_t other : neighbours.row(node)) {
        degrees_[node] += other != node;
        degrees_[other] += other != node;
      }
    }
    for (Eigen::Index node = 0; node < rows(); ++node) volumes_[parts_[node]] += degrees_[node];
    scales_ = degrees_.max(1).rsqrt();
  }

  Eigen::Index rows() const { return neighbours_.rows(); }
  Eigen::Index cols() const { return rows(); }

  void perform_op(const double* in, double* out) const {
    const Eigen::ArrayXd scaled = Eigen::ArrayXd::Map(in, rows()) * scales_;
    std::vector<double> part_sums(volumes_.size());
    for (Eigen::Index node = 0; node < rows(); ++node) part_sums[parts_[node]] += degrees_[node] * scaled[node];
    for (size_t part = 0; part < volumes_.size(); ++part) part_sums[part] *= -2 / volumes_[part];
    for (Eigen::Index node = 0; node < rows(); ++node) out[node] = degrees_[node] * part_sums[parts_[node]];
    for (Eigen::Index node = 0; node < rows(); ++node) {
      double gathered = 0;
      for (const uint32_t other : neighbours_.row(node)) {
        if (other == node) continue;
        gathered += scaled[other];
        out[other] += scaled[node];
      }
      out[node] += gathered;
    }
    Eigen::ArrayXd::Map(out, rows()) *= scales_;
  }

  const Labels& parts() const { return parts_; }
  const std::vector<double>& volumes() const { return volumes_; }
  const Eigen::ArrayXd& scales() const { return scales_; }

 private:
  const Neighbours& neighbours_;
  Labels parts_;
  std::vector<double> volumes_;  // each part's total degree
  Eigen::ArrayXd degrees_;
  Eigen::ArrayXd scales_;
};

Eigen::MatrixXd LeadingEigenvectors(WalkOperator& walk, Eigen::Index count) {
  constexpr int kMaxRestarts = 300;
  constexpr double kTolerance = 1e-4;
  Spectra::SymEigsSolver<WalkOperator> solver(walk, count, std::min(walk.rows(), 2 * count + 12));
  solver.init();
  solver.compute(Spectra::SortRule::LargestAlge, kMaxRestarts, kTolerance);
  return solver.eigenvectors();
}

}  // namespace

Labels ConnectedParts(const Neighbours& neighbours) {
  const size_t n = neighbours.rows();
  std::vector<size_t> parent(n);
  std::iota(parent.begin(), parent.end(), 0);
  std::vector<size_t> by_size = parent;
  const auto root = [&parent](size_t node) {
    while (parent[node] != node) node = parent[node] = parent[parent[node]];
    return node;
  };
  for (size_t node = 0; node < n; ++node) {
    for (const size_t other : neighbours.row(node)) parent[root(other)] = root(node);
  }
  std::vector<size_t> sizes(n);
  for (size_t node = 0; node < n; ++node) ++sizes[root(node)];
  std::ranges::stable_sort(by_size, std::greater(), [&sizes](size_t node) { return sizes[node]; });
  Labels rank(n);
  for (size_t place = 0; place < n; ++place) rank[by_size[place]] = place;
  Labels parts(n);
  for (size_t node = 0; node < n; ++node) parts[node] = rank[root(node)];
  return parts;
}

Matrix RandomWalkEigenvectors(const Neighbours& neighbours, size_t count) {
  WalkOperator walk(neighbours);
  count = std::min(count, neighbours.rows());
  const size_t marked = std::min(count, walk.volumes().size());
  const Eigen::MatrixXd others = marked < count ? LeadingEigenvectors(walk, count - marked) : Eigen::MatrixXd();

  Matrix vectors(neighbours.rows(), marked + others.cols());
  for (size_t node = 0; node < vectors.rows(); ++node) {
    const size_t part = walk.parts()[node];
    if (part < marked) vectors(node, part) = 1 / std::sqrt(std::max(walk.volumes()[part], 1.0));
    for (Eigen::Index i = 0; i < others.cols(); ++i) vectors(node, marked + i) = others(node, i) * walk.scales()[node];
  }
  return vectors;
}

}  // namespace segue
