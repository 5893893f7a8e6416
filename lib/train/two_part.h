#pragma once

#include <span>
#include <vector>

#include "numeric/matrix.h"

// A two-part regression for outcomes that are often zero: logistic for whether there is any, and linear for its size.
namespace segue {

// One window's examples, in random order.
struct Cohort {
  Matrix inputs;  // standardised
  std::vector<float> outcomes;
  double weight = 1;  // of each example
};

// The coefficients of 1, each input x, and each max(0, x).
struct TwoPartFit {
  std::vector<float> chance;
  std::vector<float> size;
  double work = 0;
};

// Ridge-penalised towards `prior`, which counts for `trust` times as much as the examples do. Each cohort also has a
// penalised offset of its own, which is left out of the result, so that a holiday or a gap in the feed is not mistaken
// for an effect of whatever input happened to be high at the time.
TwoPartFit FitTwoPart(std::span<const Cohort> cohorts, const TwoPartFit& prior, double trust);

}  // namespace segue
