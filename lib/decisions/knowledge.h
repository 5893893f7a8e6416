#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string_view>
#include <vector>

#include "bandit/policy.h"
#include "decisions/learning.h"

namespace segue::store::v1 {
class LearningCheckpoint;
}

namespace segue::bandit {

// One checkpoint, read under this scorer's settings and ready to decide from. Immutable.
struct Knowledge {
  struct Entry {
    const Campaign* campaign;
    uint64_t edition;
    Learning learning;
    Policy policy;
  };

  // `options` must outlive it.
  static absl::StatusOr<std::shared_ptr<const Knowledge>> From(const ActionOptions& options,
                                                               const store::v1::LearningCheckpoint& checkpoint);

  // The first for an empty name.
  absl::StatusOr<const Entry*> Named(std::string_view campaign) const;

  std::vector<Entry> campaigns;  // in the order of the settings
  Book::Start start;
};

}  // namespace segue::bandit
