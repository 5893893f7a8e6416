#include "model/segmenter.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/status.h"
#include "numeric/distance.h"
#include "segue/v1/model.pb.h"

namespace segue {

absl::StatusOr<Segmenter> Segmenter::FromProto(const v1::Segmenter& proto) {
  Segmenter segmenter;
  ASSIGN_OR_RETURN(segmenter.scaler_, Scaler::FromProto(proto.axes()));
  size_t dimensions = segmenter.scaler_.size();
  if (proto.has_forecast()) {
    ASSIGN_OR_RETURN(segmenter.forecast_, Forecast::FromProto(proto.forecast()));
    ++dimensions;
  }
  if (proto.has_encoder()) {
    ASSIGN_OR_RETURN(segmenter.encoder_, Encoder::FromProto(proto.encoder()));
    if (segmenter.encoder_->inputs() != dimensions)
      return absl::InvalidArgumentError("the encoder does not match the axes");
    dimensions = segmenter.encoder_->outputs();
  }
  if (dimensions == 0 || proto.labels().empty() || proto.prototypes_size() != proto.labels_size() * dimensions) {
    return absl::InvalidArgumentError("the prototypes do not match the axes");
  }
  if (!std::ranges::all_of(proto.prototypes(), [](float value) { return std::isfinite(value); })) {
    return absl::InvalidArgumentError("a prototype is not finite");
  }
  if (proto.clusters() > proto.labels_size() || std::ranges::max(proto.labels()) >= proto.clusters()) {
    return absl::InvalidArgumentError("the prototypes' labels do not match the clusters");
  }
  segmenter.prototypes_ = Matrix(proto.labels_size(), dimensions);
  std::ranges::copy(proto.prototypes(), segmenter.prototypes_.data());
  segmenter.cluster_of_.assign(proto.labels().begin(), proto.labels().end());
  segmenter.clusters_ = static_cast<int>(proto.clusters());
  segmenter.local_window_ = proto.local_window_ms();
  return segmenter;
}

inline void Segmenter::Place(const Features& features, Point& point) const {
  const Measures measures = MeasuresOf(features);
  scaler_.Apply(measures, point);
  if (forecast_) point[scaler_.size()] = forecast_->Coordinate(measures);
  if (encoder_)
    encoder_->Encode(std::span(point).first(encoder_->inputs()), std::span(point).first(encoder_->outputs()));
}

Segmenter::Choice Segmenter::Choose(const Features& features) const {
  Point point;
  Place(features, point);
  Choice choice{.cluster = cluster_of_[0]};
  float nearest = std::numeric_limits<float>::infinity();
  float next = nearest;
  for (size_t prototype = 0; prototype < prototypes_.rows(); ++prototype) {
    const float squared = SquaredDistance(prototypes_.row(prototype), point);
    const int cluster = cluster_of_[prototype];
    if (cluster == choice.cluster) {
      nearest = std::min(nearest, squared);
    } else if (squared < nearest) {
      next = std::exchange(nearest, squared);
      choice.runner_up = std::exchange(choice.cluster, cluster);
    } else if (squared < next) {
      next = squared;
      choice.runner_up = cluster;
    }
  }
  choice.margin = next > nearest ? 1 - std::sqrt(nearest / next) : 0;
  return choice;
}

Matrix Segmenter::Place(std::span<const Features> customers) const {
  Matrix points(customers.size(), prototypes_.cols());
  if (!encoder_) {
    ForEachTile(customers, [&](size_t first, const PointBlocks& measures) {
      scaler_.Apply(measures, first, points);
      if (!forecast_) return;
      for (const float coordinate : forecast_->Coordinates(measures)) points.row(first++).back() = coordinate;
    });
    return points;
  }
  Point point;
  for (size_t row = 0; row < customers.size(); ++row) {
    Place(customers[row], point);
    std::copy_n(point.begin(), points.cols(), points.row(row).begin());
  }
  return points;
}

Labels Segmenter::Label(const Matrix& points) const {
  Labels labels = AssignNearest(points, prototypes_).labels;
  for (int& label : labels) label = cluster_of_[label];
  return labels;
}

}  // namespace segue
