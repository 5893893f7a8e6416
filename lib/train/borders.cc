#include "train/borders.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "train/border_kernels.h"

namespace segue {
namespace {

using borders::kForecast;
using borders::kPlace;
using borders::kSize;
using borders::kSpread;

// In squared standard deviations: how far a customer's pull reaches across a border. It narrows as the climb goes on.
constexpr float kFirstSoftness = 0.55F;
constexpr float kLastSoftness = 0.3F;
constexpr float kSmallClusterPush = 20;
// The separation over which the shortfall's weight fades in.
constexpr double kFloorWidth = 0.02;

// Leaves out the last few customers, who would not fill a block.
size_t InWholeBlocks(const Matrix& points) { return points.rows() / PointBlocks::kWidth * PointBlocks::kWidth; }

borders::Customers Blocks(const Terrain& terrain, std::span<const int> homes) {
  const size_t count = InWholeBlocks(terrain.points);
  borders::Customers customers{PointBlocks(terrain.points.cols()), PointBlocks(terrain.space.cols()), PointBlocks(2)};
  customers.points.Load(terrain.points, 0, count);
  customers.space.Load(terrain.space, 0, count);
  customers.traits.Resize(count);
  for (size_t row = 0; row < count; ++row) {
    const std::array traits = {terrain.forecast[row], homes.empty() ? -1.F : static_cast<float>(homes[row])};
    customers.traits.Set<float>(row, traits);
  }
  return customers;
}

// Turns SumMembers' sums into means, and the squared norm into a squared radius. Sizes stay.
Matrix Means(Matrix sums) {
  for (size_t cluster = 0; cluster < sums.rows(); ++cluster) {
    const std::span<float> row = sums.row(cluster);
    row[kSize] = std::max(row[kSize], 1e-3F);
    for (float& sum : row.subspan(kForecast)) sum /= row[kSize];
    for (const float coordinate : row.subspan(kPlace)) row[kSpread] -= coordinate * coordinate;
    row[kSpread] = std::max(row[kSpread], 1e-3F);
  }
  return sums;
}

// A customer who joins a cluster moves its centre and changes its radius, and so everyone's distance from it. The
// sensitivities to those distances are from the step before, which saves a pass.
borders::Worth WorthOf(const BorderGoals& goals, const Matrix& means, const borders::Slopes& last, double shortfall,
                       float customers) {
  const double separation =
      goals.separation_weight + goals.shortfall_weight * std::clamp(shortfall / kFloorWidth + 0.5, 0.0, 1.0);
  borders::Worth worth{static_cast<float>(goals.foresight_weight), static_cast<float>(separation),
                       static_cast<float>(goals.migration_weight), Matrix(means.rows(), means.cols())};
  const auto least = static_cast<float>(goals.min_share) * customers;
  for (size_t cluster = 0; cluster < means.rows(); ++cluster) {
    const std::span<const float> mean = means.row(cluster), sensitivity = last.sensitivities.row(cluster);
    const std::span<float> terms = worth.terms.row(cluster);
    const float scale = worth.separation / std::max(mean[kSize], 1.F);
    terms[kSpread] = scale * sensitivity[0];
    terms[kSize] = -terms[kSpread] * mean[kSpread];
    for (size_t i = kPlace; i < mean.size(); ++i) {
      terms[i] = 2 * scale * (sensitivity[0] * mean[i] - sensitivity[1 + i - kPlace]);
      terms[kSize] -= terms[i] * mean[i];
    }
    if (mean[kSize] < least) terms[kSize] += kSmallClusterPush * (1 - mean[kSize] / least);
  }
  return worth;
}

// Adam, with one scale for each prototype, so that small clusters move as readily as large ones.
class Climber {
 public:
  explicit Climber(const Matrix& prototypes)
      : momentum_(prototypes.rows(), prototypes.cols()), energy_(prototypes.rows()) {}

  void Step(const Matrix& pulls, float size, Matrix& prototypes) {
    constexpr float kMomentum = 0.8F, kMemory = 0.95F;
    ++steps_;
    const float unbias = std::sqrt(1 - std::pow(kMemory, steps_)) / (1 - std::pow(kMomentum, steps_));
    const size_t dimensions = prototypes.cols();
    for (size_t cluster = 0; cluster < prototypes.rows(); ++cluster) {
      energy_[cluster] *= kMemory;
      for (size_t i = 0; i < dimensions; ++i) {
        const float slope = pulls(cluster, 1 + i) - pulls(cluster, 0) * prototypes(cluster, i);
        momentum_(cluster, i) = kMomentum * momentum_(cluster, i) + (1 - kMomentum) * slope;
        energy_[cluster] += (1 - kMemory) * slope * slope / static_cast<float>(dimensions);
      }
      const float rate = size * unbias / (std::sqrt(energy_[cluster]) + 1e-3F);
      for (size_t i = 0; i < dimensions; ++i) prototypes(cluster, i) += rate * momentum_(cluster, i);
    }
  }

 private:
  Matrix momentum_;
  std::vector<float> energy_;
  float steps_ = 0;
};

}  // namespace

Matrix ShapeBorders(const Terrain& terrain, Matrix prototypes, std::span<const int> homes, const BorderGoals& goals,
                    int steps, float stride) {
  const borders::Customers customers = Blocks(terrain, homes);
  const auto count = static_cast<float>(customers.points.size());
  if (count == 0) return prototypes;
  PointBlocks shares(prototypes.rows());
  shares.Resize(customers.points.size());
  borders::Slopes slopes{.sensitivities = Matrix(prototypes.rows(), 1 + terrain.space.cols())};
  PointBlocks earlier(terrain.points.cols());
  if (terrain.earlier.rows() > 0) earlier.Load(terrain.earlier, 0, InWholeBlocks(terrain.earlier));
  Climber climber(prototypes);
  double first_separation = 0;
  for (int step = -1; step < steps; ++step) {
    const float softness = std::lerp(kFirstSoftness, kLastSoftness, static_cast<float>(step + 1) / steps);
    const Matrix means = Means(borders::SumMembers(customers, prototypes, softness, shares));
    const double shortfall = (first_separation - slopes.separation) / count - goals.separation_to_spare;
    slopes = borders::MeasureSlopes(customers, shares, means, WorthOf(goals, means, slopes, shortfall, count));
    // The first pass only measures.
    if (step < 0) {
      first_separation = slopes.separation;
    } else {
      if (goals.wandering_weight > 0 && earlier.size() > 0) {
        const float worth = static_cast<float>(goals.wandering_weight) * count / static_cast<float>(earlier.size());
        borders::AddStayingPulls(customers, shares, earlier, prototypes, softness, worth, slopes.pulls);
      }
      climber.Step(slopes.pulls, stride * static_cast<float>(steps - step) / steps, prototypes);
    }
  }
  return prototypes;
}

}  // namespace segue
