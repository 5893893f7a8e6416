#include "model/forecast.h"

#include <numeric>

#include "base/status.h"
#include "segue/v1/model.pb.h"

namespace segue {

absl::StatusOr<Forecast> Forecast::FromProto(const v1::Forecast& proto) {
  Forecast forecast;
  ASSIGN_OR_RETURN(forecast.scaler_, Scaler::FromProto(proto.axes()));
  const int axes = proto.axes_size();
  if (proto.chance_size() != 1 + 2 * axes || proto.size_size() != 1 + 2 * axes) {
    return absl::InvalidArgumentError("the forecast's coefficients do not match its axes");
  }
  forecast.mean_ = static_cast<float>(proto.mean());
  forecast.inverse_scale_ = static_cast<float>(1 / proto.scale());
  if (!std::isfinite(std::reduce(proto.chance().begin(), proto.chance().end(), forecast.mean_) +
                     std::reduce(proto.size().begin(), proto.size().end(), forecast.inverse_scale_))) {
    return absl::InvalidArgumentError("the forecast is not finite");
  }
  forecast.chance_intercept_ = proto.chance(0);
  forecast.size_intercept_ = proto.size(0);
  for (int axis = 0; axis < axes; ++axis) {
    const size_t lane = axis % kQuadLanes;
    Terms& terms = lane == 0 ? forecast.terms_.emplace_back() : forecast.terms_.back();
    terms.chance[lane] = proto.chance(1 + axis);
    terms.chance_above[lane] = proto.chance(1 + axes + axis);
    terms.size[lane] = proto.size(1 + axis);
    terms.size_above[lane] = proto.size(1 + axes + axis);
    forecast.slopes_.push_back(
        {terms.chance[lane], terms.chance_above[lane], terms.size[lane], terms.size_above[lane]});
  }
  return forecast;
}

std::vector<float> Forecast::Coordinates(const PointBlocks& measures) const {
  std::vector<float> coordinates(measures.padded_size());
  blocks::Expect(scaler_.Scaled(measures), slopes_, chance_intercept_, size_intercept_, coordinates.data());
  coordinates.resize(measures.size());
  for (float& coordinate : coordinates) coordinate = (coordinate - mean_) * inverse_scale_;
  return coordinates;
}

}  // namespace segue
