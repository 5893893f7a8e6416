#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "model/measures.h"
#include "numeric/matrix.h"

namespace google::protobuf {
template <typename Element>
class RepeatedPtrField;
}

namespace segue {
namespace v1 {
class Axis;
}

using Axes = google::protobuf::RepeatedPtrField<v1::Axis>;

// A model's stored preprocessing: clip, log and standardise.
class Scaler {
 public:
  // At most kMeasureCount axes.
  static absl::StatusOr<Scaler> FromProto(const Axes& axes);

  size_t size() const { return steps_.size(); }

  // Writes size() values.
  void Apply(const Measures& measures, float* out) const {
    for (const Step& step : steps_) {
      const float clipped = std::min(step.upper, std::max(step.lower, static_cast<float>(measures[step.measure])));
      *out++ = ((step.log ? std::log(1 + clipped) : clipped) - step.mean) * step.inverse_scale;
    }
  }
  Matrix Apply(std::span<const Features> customers) const;

 private:
  struct Step {
    Measure measure;
    bool log;
    float lower, upper, mean, inverse_scale;
  };

  std::vector<Step> steps_;
};

}  // namespace segue
