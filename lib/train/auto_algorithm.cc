#include "train/auto_algorithm.h"

#include "learn/minibatch.h"
#include "train/preprocess.h"

namespace segue {

std::vector<v1::Candidate> AutoCandidates(History snapshots, const v1::Segmenter* /*incumbent*/,
                                          const TrainOptions& options, uint64_t seed) {
  const std::vector<Features> customers = FeaturesNow(*snapshots.back());
  v1::Candidate candidate;
  v1::Segmenter& segmenter = *candidate.mutable_segmenter();
  *segmenter.mutable_axes() = BehaviourAxes(customers);
  const Clustering fit = FitMiniBatch(TrainingPoints(segmenter.axes(), customers, options.noise, seed),
                                      {.k = options.k > 0 ? options.k : 6, .seed = seed});
  SetPrototypes(segmenter, fit.centres);
  candidate.set_variant("geometry");
  candidate.set_cost(static_cast<double>(fit.work));
  return {candidate};
}

}  // namespace segue
