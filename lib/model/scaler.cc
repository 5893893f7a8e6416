#include "model/scaler.h"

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
    const Step step{*measure,
                    axis.log(),
                    static_cast<float>(axis.lower()),
                    static_cast<float>(axis.upper()),
                    static_cast<float>(axis.mean()),
                    static_cast<float>(1 / axis.scale())};
    const bool finite = std::isfinite(step.lower + step.upper + step.mean + step.inverse_scale);
    if (!finite || step.lower > step.upper || step.inverse_scale <= 0 || (step.log && step.lower < 0)) {
      return absl::InvalidArgumentError("the scaling of " + axis.feature() + " is not valid");
    }
    scaler.steps_.push_back(step);
  }
  return scaler;
}

Matrix Scaler::Apply(std::span<const Features> customers) const {
  Matrix points(customers.size(), size());
  for (size_t row = 0; row < customers.size(); ++row) Apply(MeasuresOf(customers[row]), points.row(row).data());
  return points;
}

}  // namespace segue
