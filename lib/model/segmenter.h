#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <span>

#include "base/time.h"
#include "model/encoder.h"
#include "model/forecast.h"
#include "model/scaler.h"
#include "numeric/matrix.h"

namespace segue {
namespace v1 {
class Segmenter;
}

// The rule that an algorithm fitted: it places a customer at a point, and gives the nearest prototype's cluster.
// Clusters are numbered from zero; a Model gives them ids and names. Immutable and thread-safe.
class Segmenter {
 public:
  static constexpr int kNoCluster = -1;

  struct Choice {
    int cluster = 0;
    int runner_up = kNoCluster;
    float margin = 1;
  };

  static absl::StatusOr<Segmenter> FromProto(const v1::Segmenter& proto);

  // Does not allocate.
  Choice Choose(const Features& features) const;
  // The customers in the prototypes' space.
  Matrix Place(std::span<const Features> customers) const;
  // The cluster of each row of Place's result.
  Labels Label(const Matrix& points) const;

  int clusters() const { return clusters_; }
  Duration local_window() const { return local_window_; }
  const Scaler& scaler() const { return scaler_; }
  const Matrix& prototypes() const { return prototypes_; }

 private:
  void Place(const Features& features, Point& point) const;

  Scaler scaler_;
  std::optional<Forecast> forecast_;
  std::optional<Encoder> encoder_;
  Matrix prototypes_;
  Labels cluster_of_;
  int clusters_ = 0;
  Duration local_window_ = 0;
};

}  // namespace segue
