#include "model/scaler.h"

#include <algorithm>
#include <cmath>

#include "segue/v1/model.pb.h"

namespace segue {

absl::StatusOr<Scaler> Scaler::FromProto(const Axes& axes) {
  if (axes.size() > kMeasureCount) return absl::InvalidArgumentError("there are more axes than features");
  Scaler scaler;
  for (const v1::Axis& axis : axes) {
    const std::optional<Measure> measure = MeasureNamed(axis.feature());
    if (!measure) {
      return absl::InvalidArgumentError("this version of Segue has no feature \"" + axis.feature() + "\": upgrade it");
    }
    const size_t lane = scaler.size_++ % kQuadLanes;
    Step& step = lane == 0 ? scaler.steps_.emplace_back() : scaler.steps_.back();
    step.measures[lane] = *measure;
    step.log[lane] = axis.log() ? 1 : 0;
    step.lower[lane] = static_cast<float>(axis.lower());
    step.upper[lane] = static_cast<float>(axis.upper());
    step.mean[lane] = static_cast<float>(axis.mean());
    step.inverse_scale[lane] = static_cast<float>(1 / axis.scale());
    if (!std::isfinite(Sum(step.lower + step.upper + step.mean + step.inverse_scale)) || axis.lower() > axis.upper() ||
        axis.scale() < 0) {
      return absl::InvalidArgumentError("the scaling of " + axis.feature() + " is not valid");
    }
  }
  return scaler;
}

Matrix Scaler::Apply(std::span<const Features> customers) const {
  Matrix points(customers.size(), size());
  Point point;
  for (size_t row = 0; row < customers.size(); ++row) {
    Apply(MeasuresOf(customers[row]), point);
    std::copy_n(point.begin(), size_, points.row(row).begin());
  }
  return points;
}

}  // namespace segue
