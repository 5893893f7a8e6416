#include "model/scaler.h"

#include <algorithm>
#include <cmath>

#include "segue/v1/model.pb.h"

namespace segue {

void ForEachTile(std::span<const Features> customers, absl::FunctionRef<void(size_t, const PointBlocks&)> visit) {
  using Doubles = double __attribute__((vector_size(kQuadLanes * sizeof(double))));
  constexpr size_t kTile = 128;  // fits the first-level cache
  PointBlocks measures(kMeasureCount);
  for (size_t first = 0; first < customers.size(); first += kTile) {
    measures.Resize(std::min(kTile, customers.size() - first));
    for (size_t i = 0; i < measures.size(); i += kQuadLanes) {
      const auto at = [&](size_t lane) -> auto& { return customers[std::min(first + i + lane, customers.size() - 1)]; };
      const Features &a = at(0), &b = at(1), &c = at(2), &d = at(3);
      std::array<Quad, kMeasureCount> values;
#pragma GCC unroll 32
      for (size_t f = 0; f < kFeatureCount; ++f)
        values[f] = __builtin_convertvector(Doubles{a[f], b[f], c[f], d[f]}, Quad);
      DeriveMeasures(values);
      float* const lanes = measures.at(i);
#pragma GCC unroll 32
      for (size_t m = 0; m < kMeasureCount; ++m) std::memcpy(lanes + m * PointBlocks::kWidth, &values[m], sizeof(Quad));
    }
    visit(first, measures);
  }
}

absl::StatusOr<Scaler> Scaler::FromProto(const Axes& axes) {
  if (axes.size() > kMeasureCount) return absl::InvalidArgumentError("there are more axes than features");
  Scaler scaler;
  for (const v1::Axis& axis : axes) {
    const std::optional<Measure> measure = MeasureNamed(axis.feature());
    if (!measure) {
      return absl::InvalidArgumentError("this version of Segue has no feature \"" + axis.feature() + "\": upgrade it");
    }
    const size_t lane = scaler.size() % kQuadLanes;
    Step& step = lane == 0 ? scaler.steps_.emplace_back() : scaler.steps_.back();
    step.measures[lane] = *measure;
    step.log[lane] = axis.log() ? 1 : 0;
    step.lower[lane] = static_cast<float>(axis.lower());
    step.upper[lane] = static_cast<float>(axis.upper());
    step.mean[lane] = static_cast<float>(axis.mean());
    step.inverse_scale[lane] = static_cast<float>(1 / axis.scale());
    scaler.axes_.push_back(
        {*measure, axis.log(), step.lower[lane], step.upper[lane], step.mean[lane], step.inverse_scale[lane]});
    if (!std::isfinite(Sum(step.lower + step.upper + step.mean + step.inverse_scale)) || axis.lower() > axis.upper() ||
        axis.scale() < 0) {
      return absl::InvalidArgumentError("the scaling of " + axis.feature() + " is not valid");
    }
  }
  return scaler;
}

Matrix Scaler::Apply(std::span<const Features> customers) const {
  Matrix points(customers.size(), size());
  ForEachTile(customers, [&](size_t first, const PointBlocks& measures) { Apply(measures, first, points); });
  return points;
}

void Scaler::Apply(const PointBlocks& measures, size_t first, Matrix& points) const {
  Scaled(measures).Store(points, first);
}

const PointBlocks& Scaler::Scaled(const PointBlocks& measures) const {
  thread_local PointBlocks scaled(0);
  scaled.Reshape(size(), measures.size());
  blocks::Scale(measures, axes_, scaled);
  return scaled;
}

}  // namespace segue
