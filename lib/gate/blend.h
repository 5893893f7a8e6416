#pragma once

#include "segue/v1/model.pb.h"

// The default gate's measure of quality, which the default algorithm also aims at.
namespace segue {

// Foresight counts as log(1 + foresight / kForesightUnit). That makes a gain relative, so one migration weight suits a
// business where segments explain 15% of spend and one where they explain 70%.
inline constexpr double kForesightUnit = 0.05;
// The silhouette's weight beside foresight, and without it.
inline constexpr double kSeparationWeight = 0.2;
inline constexpr double kGeometryWeight = 0.5;
// Foresight must not cost too much separation: the silhouette has this further weight below a floor, which is a share
// of what plain k-means scores with kStandardK clusters.
inline constexpr double kShortfallWeight = 2;
inline constexpr double kSeparationFloor = 0.72;
inline constexpr int kStandardK = 8;

double ForesightWorth(const v1::Score& score);

struct Blend {
  bool with_foresight = false;
  double floor = 0;  // of the silhouette
  double min_share = 0;

  double Quality(const v1::Score& score) const;
  // The standard error of Quality(a) - Quality(b), from those of the differences in foresight and silhouette.
  double Error(const v1::Score& a, const v1::Score& b, double foresight_error, double silhouette_error) const;
};

}  // namespace segue
