#pragma once

#include <span>

// Summaries of one sample. Each is zero for an empty one.
namespace segue {

double Mean(std::span<const double> values);
// Of the population: divides by n.
double StandardDeviation(std::span<const double> values);
// Fisher's moment coefficient, without bias correction, as in SciPy. Zero for a constant sample.
double Skewness(std::span<const double> values);
// Interpolates linearly, as NumPy does. `sorted` ascends, and `share` is from 0 to 1.
double Quantile(std::span<const double> sorted, double share);

}  // namespace segue
