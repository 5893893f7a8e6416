#pragma once

#include <absl/status/statusor.h>

#include <cmath>
#include <vector>

#include "model/scaler.h"

namespace segue {
namespace v1 {
class Forecast;
}

// A customer's expected outcome in the next window, as one more coordinate for segmenting.
class Forecast {
 public:
  static absl::StatusOr<Forecast> FromProto(const v1::Forecast& proto);

  float Coordinate(const Measures& measures) const {
    Quad chance{chance_intercept_};
    Quad size{size_intercept_};
    for (size_t quad = 0; quad < terms_.size(); ++quad) {
      const Quad x = scaler_.ApplyQuad(measures, quad);
      const Quad above = Max(x, Quad{});
      chance += terms_[quad].chance * x + terms_[quad].chance_above * above;
      size += terms_[quad].size * x + terms_[quad].size_above * above;
    }
    return (Sum(size) / (1 + std::exp(-Sum(chance))) - mean_) * inverse_scale_;
  }
  std::vector<float> Coordinates(const PointBlocks& measures) const;

 private:
  struct Terms {
    Quad chance, chance_above, size, size_above;
  };

  Scaler scaler_;
  std::vector<Terms> terms_;
  std::vector<blocks::Slopes> slopes_;  // the same, axis by axis
  float chance_intercept_ = 0;
  float size_intercept_ = 0;
  float mean_ = 0;
  float inverse_scale_ = 1;
};

}  // namespace segue
