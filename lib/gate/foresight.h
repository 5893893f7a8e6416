#pragma once

#include <optional>
#include <span>
#include <vector>

#include "numeric/matrix.h"

namespace segue {

// Segments that explain less of the outcome's variance than this foresee nothing of use.
inline constexpr double kSmallestSignal = 0.02;

// How much of an outcome's variance a labelling explains.
struct Foresight {
  // Adjusted for the number of labels, so that random labels score about zero. Undefined if the outcomes are all
  // equal, or too few.
  std::optional<double> share;
  // Whether `share` is both large enough to matter and beyond what chance gives.
  bool signal = false;
  // Each customer's part, whose mean is `share`: for paired comparisons.
  std::vector<float> parts;
};

Foresight MeasureForesight(const Labels& labels, std::span<const float> outcomes);

// The standard error of the mean of a - b; zero unless they pair up.
double PairedError(std::span<const float> a, std::span<const float> b);

}  // namespace segue
