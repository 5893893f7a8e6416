#include "pipeline/stages.h"

#include "base/status.h"
#include "pipeline/clock.h"
#include "pipeline/fold.h"
#include "pipeline/manager.h"
#include "pipeline/router.h"

namespace segue {

absl::StatusOr<std::vector<StageMaker>> ConsumerStages(Log& log, const PipelineOptions& options,
                                                       const InputOptions& input, bool journaled) {
  RETURN_IF_ERROR(RecordDecoder::Create(input, options.calendar).status());
  return std::vector<StageMaker>{
      {"route",
       [=, &log] {
         return std::make_unique<Router>(options, input.topics, *RecordDecoder::Create(input, options.calendar),
                                         HomeCurrency(log, options.topics()));
       }},
      {"clock", [=] { return std::make_unique<Clock>(options, input.topics); }},
      {"fold", [=] { return std::make_unique<Fold>(options, journaled); }},
  };
}

StageMaker ManagerStage(const PipelineOptions& options, const TrainOptions& train) {
  return {"manage", [=] { return std::make_unique<Manager>(options, train); }};
}

}  // namespace segue
