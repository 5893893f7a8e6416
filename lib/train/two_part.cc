#include "train/two_part.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>

#include "train/regression_kernel.h"

namespace segue {
namespace {

using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr double kRidge = 15;
// The offsets' penalty, for each example.
constexpr double kOffsetRidge = 0.015;

struct Examples {
  PointBlocks inputs;
  std::vector<float> targets;  // padded like the inputs
  double weight = 1;
};

Examples Select(const Cohort& cohort, bool sizes) {
  Examples examples{PointBlocks(cohort.inputs.cols()), std::vector<float>(cohort.outcomes.size()), cohort.weight};
  std::vector<size_t> rows(cohort.outcomes.size());
  size_t count = 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    const float outcome = cohort.outcomes[row];
    rows[count] = row;
    examples.targets[count] = sizes ? outcome : static_cast<float>(outcome > 0);
    // Without a branch, which would be mispredicted.
    count += static_cast<size_t>(!sizes) | static_cast<size_t>(outcome > 0);
  }
  examples.inputs.Load(cohort.inputs, std::span(rows).first(count));
  examples.targets.resize(examples.inputs.padded_size());
  return examples;
}

// Penalised maximum likelihood by Newton's method. The unknowns are the terms' coefficients, then the offsets.
class Regression {
 public:
  Regression(std::span<const Cohort> cohorts, bool sizes, std::span<const float> prior, double trust)
      : logistic_(!sizes) {
    double examples = 0;
    for (const Cohort& cohort : cohorts) {
      cohorts_.push_back(Select(cohort, sizes));
      examples += cohort.weight * static_cast<double>(cohort.outcomes.size());
    }
    terms_ = 1 + 2 * static_cast<Eigen::Index>(cohorts.front().inputs.cols());
    unknowns_ = Eigen::VectorXd::Zero(terms_ + std::ssize(cohorts));
    std::ranges::copy(prior, unknowns_.data());
    prior_ = unknowns_;
    penalty_ = Eigen::VectorXd::Constant(unknowns_.size(), kRidge + trust * examples);
    penalty_(0) = 1e-3 + trust * examples;
    penalty_.tail(std::ssize(cohorts)).setConstant(1 + kOffsetRidge * examples);
  }

  // Uses the first 1 / `thinning` of each large cohort.
  void Step(Eigen::Index thinning) {
    constexpr Eigen::Index kFewest = 250;
    Eigen::MatrixXd hessian = penalty_.asDiagonal();
    Eigen::VectorXd gradient = -penalty_.cwiseProduct(unknowns_ - prior_);
    Eigen::Index offset = terms_;
    for (const Examples& cohort : cohorts_) {
      const auto all = static_cast<Eigen::Index>(cohort.inputs.size());
      const Eigen::Index rows = std::max(std::min(all, kFewest), all / thinning);
      if (rows > 0) Add(cohort, rows, offset, hessian, gradient);
      ++offset;
    }
    unknowns_ += hessian.llt().solve(gradient);
  }

  std::vector<float> coefficients() const { return {unknowns_.data(), unknowns_.data() + terms_}; }
  double work() const { return work_; }

 private:
  // Only the lower triangle of `hessian` is kept.
  void Add(const Examples& cohort, Eigen::Index rows, Eigen::Index offset, Eigen::MatrixXd& hessian,
           Eigen::VectorXd& gradient) {
    std::vector<float> shifted = coefficients();
    shifted[0] += static_cast<float>(unknowns_(offset));
    const NewtonSums sums = SumForNewton(cohort.inputs, cohort.targets.data(), rows, shifted, logistic_);
    const Eigen::Map<const RowMajor> gram(sums.gram.data(), terms_, terms_);
    const Eigen::Map<const Eigen::VectorXf> pull(sums.pull.data(), terms_);

    // Within a cohort, its offset's term is the same as the intercept's.
    const double weight = cohort.weight * static_cast<double>(cohort.inputs.size()) / static_cast<double>(rows);
    hessian.topLeftCorner(terms_, terms_) += weight * gram.cast<double>();
    hessian.row(offset).head(terms_) += weight * gram.col(0).cast<double>().transpose();
    hessian(offset, offset) += weight * gram(0, 0);
    gradient.head(terms_) += weight * pull.cast<double>();
    gradient(offset) += weight * pull(0);
    work_ += static_cast<double>(rows * terms_ * terms_) / 2;
  }

  bool logistic_;
  std::vector<Examples> cohorts_;
  Eigen::Index terms_ = 0;
  Eigen::VectorXd unknowns_;
  Eigen::VectorXd prior_;
  Eigen::VectorXd penalty_;
  double work_ = 0;
};

}  // namespace

TwoPartFit FitTwoPart(std::span<const Cohort> cohorts, const TwoPartFit& prior, double trust) {
  Regression chance(cohorts, /*sizes=*/false, prior.chance, trust);
  // The early steps only need to come near.
  for (const int thinning : {8, 8, 4, 1}) chance.Step(thinning);
  Regression size(cohorts, /*sizes=*/true, prior.size, trust);
  size.Step(1);
  return {chance.coefficients(), size.coefficients(), chance.work() + size.work()};
}

}  // namespace segue
