#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "input/options.h"
#include "pipeline/options.h"
#include "pipeline/stage.h"

namespace segue {

struct TrainOptions;

struct StageMaker {
  std::string name;
  std::function<std::unique_ptr<Stage>()> make;
};

// The consumer's stages, in the order that records pass them: route, clock and fold. `input.topics` is empty where
// there is no broker for users to write to. A replay, which is never restored, need not be `journaled`.
absl::StatusOr<std::vector<StageMaker>> ConsumerStages(Log& log, const PipelineOptions& options,
                                                       const InputOptions& input, bool journaled = true);

StageMaker ManagerStage(const PipelineOptions& options, const TrainOptions& train);

}  // namespace segue
