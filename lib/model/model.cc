#include "model/model.h"

#include <algorithm>

#include "base/status.h"
#include "segue/v1/model.pb.h"

namespace segue {

absl::StatusOr<std::shared_ptr<const Model>> Model::FromProto(v1::Model proto) {
  const auto corrupt = [&](const absl::Status& status) {
    return WithContext(status, "model " + std::to_string(proto.version()) + " cannot be used");
  };
  absl::StatusOr<Segmenter> segmenter = Segmenter::FromProto(proto.segmenter());
  if (!segmenter.ok()) return corrupt(segmenter.status());
  if (proto.segments_size() != segmenter->clusters()) {
    return corrupt(absl::InvalidArgumentError("it needs one segment for each cluster"));
  }
  Model model;
  for (const v1::Segment& segment : proto.segments()) {
    if (segment.id() == kNoSegment || std::ranges::count(model.ids_, segment.id()) > 0) {
      return corrupt(absl::InvalidArgumentError("a segment's id is missing or repeated"));
    }
    model.ids_.push_back(segment.id());
  }
  model.segmenter_ = *std::move(segmenter);
  model.version_ = proto.version();
  model.proto_ = std::make_shared<const v1::Model>(std::move(proto));
  return std::make_shared<const Model>(std::move(model));
}

Model::Assignment Model::Assign(const Features& features) const {
  const Segmenter::Choice choice = segmenter_.Choose(features);
  return {ids_[choice.cluster], choice.runner_up == Segmenter::kNoCluster ? kNoSegment : ids_[choice.runner_up],
          choice.margin};
}

const std::string& Model::NameOf(SegmentId segment) const {
  static const std::string kNone;
  const auto found = std::ranges::find(ids_, segment);
  return found == ids_.end() ? kNone : proto_->segments(static_cast<int>(found - ids_.begin())).name();
}

}  // namespace segue
