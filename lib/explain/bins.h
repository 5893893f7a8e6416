#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "numeric/matrix.h"

namespace segue {

// One column cut at its quantiles, so that the best split is found by counting instead of sorting.
struct BinnedColumn {
  static constexpr size_t kMaxBins = 256;

  std::vector<float> cuts;    // ascending
  std::vector<uint8_t> bins;  // for each row: bin <= b exactly when value <= cuts[b]
};

enum class CutPlacement {
  kMidway,       // between neighbouring values, which generalises best
  kRoundNumber,  // at two significant digits, which reads best
};

// The values must be finite.
std::vector<BinnedColumn> BinColumns(const Matrix& points, CutPlacement placement);

// To two significant digits.
double RoundNumber(double value);

}  // namespace segue
