#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "decisions/learning.h"
#include "log/log.h"
#include "segue/store/v1/decisions.pb.h"
#include "store/topics.h"

// How decisions and what was learned from them lie in the log.
namespace segue::bandit {

namespace wire = ::segue::store::v1;

// Raise it when an older release could misread what this one writes, and keep reading the older formats.
inline constexpr uint32_t kDecisionsFormat = 1;

struct DecisionTopics {
  explicit DecisionTopics(const Topics& topics)
      : decisions{topics.Named("decisions")}, learned{topics.Named("learned")}, learner{topics.Named("learner")} {}

  std::vector<TopicSpec> Specs(const ActionOptions& options) const {
    return {{.name = decisions.topic, .retention = options.retention}, {learned.topic}, {learner.topic}};
  }

  Partition decisions;
  Partition learned;
  Partition learner;  // always empty: whoever is assigned it does the learning
};

// FailedPrecondition for a record from a newer release; DataLoss for a damaged one.
absl::StatusOr<wire::DecisionRecord> ReadDecisionRecord(const Partition& from, const Record& record);

std::vector<Message> CheckpointMessages(const Partition& to, const wire::LearningCheckpoint& checkpoint);

// Puts checkpoints together from the records of the learned topic.
class CheckpointReader {
 public:
  // The last checkpoint that the batch completes, if any. Fails like ReadDecisionRecord.
  absl::StatusOr<std::optional<wire::LearningCheckpoint>> Read(const Batch& batch);

 private:
  std::string bytes_;
  uint32_t parts_ = 0;
};

wire::CampaignLearning StoreLearning(const Campaign& campaign, uint64_t edition, const Learning& learning);

// Blank when the checkpoint lacks the edition. Actions are matched by name, so they may be added, removed and
// reordered.
absl::StatusOr<Learning> LoadLearning(const Campaign& campaign, uint64_t edition,
                                      const wire::LearningCheckpoint& checkpoint);

}  // namespace segue::bandit
