#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>

#include "features/features.h"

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
  virtual ~Model() = default;

  // Does not allocate.
  virtual Assignment Assign(const Features& features) const = 0;
  // Empty for an id that is not in this model.
  virtual const std::string& NameOf(SegmentId segment) const = 0;
  virtual uint64_t version() const = 0;
  virtual const v1::Model& proto() const = 0;
};

}  // namespace segue
