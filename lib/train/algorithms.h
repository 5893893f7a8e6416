#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "segue/v1/trainer.pb.h"
#include "train/sample.h"

// The seam between the trainer and the ways to fit a segmenter. To add one, write a FitFunction and list it in
// algorithms.cc.
namespace segue {

// A deterministic function of its arguments. snapshots.back() has at least one row, and `incumbent` is the segmenter
// in force, of any algorithm, or null. Each candidate has its segmenter, variant and cost. With no incumbent, the
// first is deployed; without data to fit on there may be none.
using FitFunction = std::vector<v1::Candidate>(History snapshots, const v1::Segmenter* incumbent,
                                               const TrainOptions& options, uint64_t seed);

struct Algorithm {
  std::string_view name;
  FitFunction* fit;
  // One of the selective-updating paper's, and by default gated as in that paper.
  bool published_gate = false;
};

std::span<const Algorithm> Algorithms();
// The default for a name that is not listed.
const Algorithm& AlgorithmNamed(std::string_view name);

// Runs options.algorithm, and stamps its candidates with that name and the time.
std::vector<v1::Candidate> Fit(History snapshots, const v1::Segmenter* incumbent, const TrainOptions& options,
                               uint64_t seed);

// With no `labels`, each prototype is a cluster's centre.
void SetPrototypes(v1::Segmenter& segmenter, const Matrix& prototypes, const Labels& labels = {});
void SetFigure(v1::Segmenter& segmenter, std::string_view name, double value);
std::optional<double> FigureOf(const v1::Segmenter& segmenter, std::string_view name);

}  // namespace segue
