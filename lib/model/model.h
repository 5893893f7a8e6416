#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/time.h"
#include "features/features.h"
#include "model/segmenter.h"

namespace segue {
namespace v1 {
class Model;
}

using SegmentId = uint32_t;
inline constexpr SegmentId kNoSegment = 0;

// An immutable segmentation, ready to assign customers. Thread-safe.
class Model {
 public:
  struct Assignment {
    SegmentId segment = kNoSegment;
    SegmentId runner_up = kNoSegment;
    // 1 - (distance to the segment) / (distance to the runner-up): zero on the border, one at the centre.
    float margin = 1;
  };

  // Checks everything that Assign relies on, so that a corrupt model is an error here and never a crash later.
  static absl::StatusOr<std::shared_ptr<const Model>> FromProto(v1::Model proto);

  // Does not allocate. If local_window() is set, `features` must be WindowFeatures of that much time.
  Assignment Assign(const Features& features) const;
  // Empty for an id that is not in this model.
  const std::string& NameOf(SegmentId segment) const;
  uint64_t version() const { return version_; }
  // Zero for a model of cumulative features, which is the default.
  Duration local_window() const { return segmenter_.local_window(); }
  const Segmenter& segmenter() const { return segmenter_; }
  const v1::Model& proto() const { return *proto_; }

 private:
  Model() = default;

  std::shared_ptr<const v1::Model> proto_;
  Segmenter segmenter_;
  std::vector<SegmentId> ids_;  // by cluster
  uint64_t version_ = 0;
};

}  // namespace segue
