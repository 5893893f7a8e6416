#pragma once

#include <cstdint>
#include <span>

#include "segue/v1/model.pb.h"
#include "train/sample.h"

// Fitting the preprocessing that a model stores.
namespace segue {

// One axis for each of `measures`, in order. Except under Scaling::kLog, a measure that is the same for all
// `customers` drops out, though one axis always remains.
Axes FitAxes(std::span<const Features> customers, std::span<const Measure> measures, Scaling scaling);

// The Hybrid-RL paper's preprocessing of all the features that the source has.
Axes AllFeatureAxes(std::span<const Features> customers);

// The space in which the default gate measures separation: recency, visits and spend, or for a source without
// prices, how appointments are booked and kept.
Axes BehaviourAxes(std::span<const Features> customers);

// The selective-updating paper's fixed reference scaler: the incumbent's if it has one for these options, and
// otherwise fitted now.
Axes ReferenceAxes(History snapshots, const v1::Segmenter* incumbent, const TrainOptions& options);

// `customers` on `axes`, with Gaussian noise of `noise` standard deviations.
Matrix TrainingPoints(const Axes& axes, std::span<const Features> customers, double noise = 0, uint64_t seed = 0);

}  // namespace segue
