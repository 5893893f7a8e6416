#include "learn/selection.h"

#include <algorithm>
#include <utility>

namespace segue {
namespace {

template <typename Fit>
class Contest {
 public:
  Contest(const Matrix& points, const SelectionOptions& options) : points_(points), options_(options) {}

  template <typename FitWithK>
  void TryEachK(const FitWithK& fit_with) {
    for (int k = options_.min_k; k <= std::max(options_.min_k, options_.max_k); ++k) {
      Fit fit = fit_with(k);
      const SilhouetteScore score = Silhouette(points_, fit.labels, options_.silhouette);
      work_ += fit.work + score.work;
      const bool balanced =
          std::ranges::all_of(fit.sizes, [&](double size) { return size >= options_.min_share * points_.rows(); });
      const Rank rank{balanced && score.mean.has_value(), score.mean};
      if (best_rank_.has_value() && rank <= *best_rank_) continue;
      best_rank_ = rank;
      best_ = {std::move(fit), k, score.mean};
    }
  }

  Selected<Fit> Winner() && {
    best_.fit.work = work_;
    return std::move(best_);
  }

 private:
  using Rank = std::pair<bool, std::optional<double>>;

  const Matrix& points_;
  const SelectionOptions& options_;
  Selected<Fit> best_;
  std::optional<Rank> best_rank_;
  int64_t work_ = 0;
};

}  // namespace

Selected<Clustering> ChooseK(const Matrix& points, const SelectionOptions& options,
                             absl::FunctionRef<Clustering(int k)> fit) {
  Contest<Clustering> contest(points, options);
  contest.TryEachK(fit);
  return std::move(contest).Winner();
}

Selected<BirchClustering> ChooseBirch(const Matrix& points, const SelectionOptions& options, BirchOptions birch) {
  Contest<BirchClustering> contest(points, options);
  for (const double threshold : options.thresholds) {
    birch.threshold = threshold;
    contest.TryEachK([&](int k) {
      birch.k = k;
      return FitBirch(points, birch);
    });
  }
  return std::move(contest).Winner();
}

}  // namespace segue
