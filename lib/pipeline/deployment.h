#pragma once

#include <string>
#include <vector>

#include "input/options.h"
#include "input/record_decoder.h"
#include "log/log.h"
#include "pipeline/options.h"

// What every process of one deployment must agree on. Each proposes its own value, and the first in the log wins.
namespace segue {

// Creates or checks Segue's topics and the user's `input.topics`. FailedPrecondition when a setting that stored state
// depends on has changed, or when a newer release wrote the state.
absl::Status OpenDeployment(Log& log, const PipelineOptions& options, const InputOptions& input);

// The deployment's time_zone, which becomes `ours` if no service has started yet.
absl::StatusOr<std::string> DeploymentTimeZone(Log& log, const Topics& topics, const std::string& ours);

// The one currency that amounts are stored in: the first that any setting, file or record named. One thread at a time.
class HomeCurrency {
 public:
  HomeCurrency(Log& log, const Topics& topics) : log_(log), partition_(topics.deployment()) {}

  // An error unless amounts in `currency` may be stored. Empty is any currency.
  absl::Status Require(const std::string& currency);
  // Call it after decoding a record. True if the decoder had taken up another currency: decode the record again.
  absl::StatusOr<bool> Correct(RecordDecoder& decoder);

 private:
  absl::Status Propose(const std::string& currency);

  Log& log_;
  const Partition partition_;
  std::string home_;
};

}  // namespace segue
