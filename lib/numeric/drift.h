#pragma once

#include <vector>

// How far one feature's distribution has moved.
namespace segue {

struct DriftOptions {
  int bins = 10;  // for KL: cut at the reference's quantiles
  // The smallest effects that raise an alarm.
  double ks = 0.1;
  double scaled_wasserstein = 0.25;
  double kl = 0.1;
};

struct Drift {
  double ks = 0;                  // the greatest gap between the two distribution functions
  double wasserstein = 0;         // the area between them, in the feature's units
  double scaled_wasserstein = 0;  // in standard deviations of the two samples pooled
  double kl = 0;                  // of current from reference, in nats, with half a count added to each bin
  // Some effect reaches its limit, and the KS gap is beyond chance at the 1% level. So a large sample does not alarm
  // on a trifle, nor a small one on noise.
  bool alarm = false;
};

// All zero if either sample is empty.
Drift MeasureDrift(std::vector<double> reference, std::vector<double> current, const DriftOptions& options = {});

}  // namespace segue
