#include "train/notices.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "learn/kmeans.h"
#include "numeric/rows.h"
#include "numeric/separation.h"

namespace segue {
namespace {

constexpr int64_t kFewCustomers = 200;
constexpr double kLopsidedShare = 0.9;
// The silhouette by which segments must beat those found in one shapeless cloud.
constexpr double kStructureMargin = 0.15;

// What k-means scores on a Gaussian cloud with the covariance of `points`. A normalised sum of randomly signed,
// centred rows has that covariance and is nearly Gaussian.
double SilhouetteOfNoise(const Matrix& points, int k, uint64_t seed) {
  constexpr size_t kCloudSize = 500;
  constexpr int kTerms = 16;
  const GroupMeans centre = MeansByLabel(points, Labels(points.rows()));
  Random random(seed);
  Matrix cloud(kCloudSize, points.cols());
  for (size_t row = 0; row < kCloudSize; ++row) {
    for (int term = 0; term < kTerms; ++term) {
      const size_t source = random.Below(points.rows());
      const double weight = (term % 2 == 0 ? 1 : -1) / std::sqrt(kTerms);
      for (size_t col = 0; col < points.cols(); ++col) {
        cloud(row, col) += static_cast<float>(weight * (points(source, col) - centre.means(0, col)));
      }
    }
  }
  return Silhouette(cloud, FitKMeans(cloud, {.k = k, .max_iterations = 20, .seed = seed}).labels).mean.value_or(0);
}

}  // namespace

void SetNotices(const Exam& exam, const Exam::Marks& marks, uint64_t seed, v1::Model& model) {
  model.clear_notices();
  const auto add = [&](v1::Notice::Kind kind, std::string text) {
    v1::Notice& notice = *model.add_notices();
    notice.set_kind(kind);
    notice.set_text(std::move(text));
  };
  const v1::Score& score = marks.score;
  if (const int64_t customers = model.population().customers(); customers < kFewCustomers) {
    add(v1::Notice::KIND_THIN_DATA,
        fmt::format("With only {} customer{}, these segments are a sketch: expect them to change.", customers,
                    customers == 1 ? "" : "s"));
  }
  const double largest = std::ranges::max(model.segments(), {}, &v1::Segment::share).share();
  if (model.segments_size() > 1 && largest > kLopsidedShare) {
    add(v1::Notice::KIND_LOPSIDED, fmt::format("One segment holds {:.1f}% of customers.", 100 * largest));
  }
  if (marks.foresight.signal) return;

  const std::string_view outcome = OutcomeName(exam.outcome());
  add(v1::Notice::KIND_NO_OUTCOME_SIGNAL,
      score.has_foresight()
          ? fmt::format("These segments describe the past, but show no power to foresee {}: they explain {:.1f}% of "
                        "the last window's.",
                        outcome, 100 * std::max(0.0, score.foresight()))
          : fmt::format("These segments describe the past. Whether they foresee {} could not be tested.", outcome));
  if (!score.has_silhouette()) return;
  const double noise = SilhouetteOfNoise(exam.points(), static_cast<int>(score.segments()), seed);
  if (score.silhouette() < noise + kStructureMargin) {
    add(v1::Notice::KIND_NO_STRUCTURE,
        fmt::format("Customers form no distinct groups: the silhouette is {:.2f}, and noise scores {:.2f}. The "
                    "borders between segments are a convenience.",
                    score.silhouette(), noise));
  }
}

}  // namespace segue
