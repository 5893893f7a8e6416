#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <array>
#include <cstring>
#include <span>
#include <vector>

#include "model/block_kernels.h"
#include "model/measures.h"
#include "model/quad.h"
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

// Room for one customer's coordinates in any model.
using Point = std::array<float, 32>;

// Calls visit(first customer, their measures) for a few customers at a time.
void ForEachTile(std::span<const Features> customers, absl::FunctionRef<void(size_t, const PointBlocks&)> visit);

// A model's stored preprocessing: clip, log and standardise.
class Scaler {
 public:
  // At most kMeasureCount axes.
  static absl::StatusOr<Scaler> FromProto(const Axes& axes);

  size_t size() const { return axes_.size(); }

  // The values on four axes from 4 * `quad` on. Those past the last axis are zero.
  Quad ApplyQuad(const Measures& measures, size_t quad) const {
    const Step& step = steps_[quad];
    const auto read = [&](size_t lane) { return static_cast<float>(measures[step.measures[lane]]); };
    const Quad clipped = Min(Max(Quad{read(0), read(1), read(2), read(3)}, step.lower), step.upper);
    return ((step.log != 0 ? LogOf(1 + Max(clipped, Quad{})) : clipped) - step.mean) * step.inverse_scale;
  }
  void Apply(const Measures& measures, Point& point) const {
    for (size_t quad = 0; quad < steps_.size(); ++quad) {
      const Quad values = ApplyQuad(measures, quad);
      std::memcpy(&point[kQuadLanes * quad], &values, sizeof values);
    }
  }
  Matrix Apply(std::span<const Features> customers) const;
  // Fills the first columns of the rows from `first` on.
  void Apply(const PointBlocks& measures, size_t first, Matrix& points) const;
  // Valid until this thread's next call, on any scaler.
  const PointBlocks& Scaled(const PointBlocks& measures) const;

 private:
  struct Step {
    std::array<Measure, kQuadLanes> measures;
    Quad log, lower, upper, mean, inverse_scale;
  };

  std::vector<Step> steps_;
  std::vector<blocks::Axis> axes_;
};

}  // namespace segue
