#include "decisions/knowledge.h"

#include <fmt/format.h>

#include "base/status.h"
#include "decisions/stored.h"

namespace segue::bandit {

absl::StatusOr<std::shared_ptr<const Knowledge>> Knowledge::From(const ActionOptions& options,
                                                                 const wire::LearningCheckpoint& checkpoint) {
  auto knowledge = std::make_shared<Knowledge>();
  knowledge->start = {checkpoint.resume_offset(), {checkpoint.beaten().begin(), checkpoint.beaten().end()}};
  for (const Campaign& campaign : options.campaigns) {
    const uint64_t edition = EditionOf(campaign, options.clock);
    ASSIGN_OR_RETURN(Learning learning, LoadLearning(campaign, edition, checkpoint));
    Policy policy(campaign, learning.evidence);
    knowledge->campaigns.push_back({&campaign, edition, std::move(learning), std::move(policy)});
  }
  return knowledge;
}

absl::StatusOr<const Knowledge::Entry*> Knowledge::Named(std::string_view campaign) const {
  std::string names;
  for (const Entry& entry : campaigns) {
    if (campaign.empty() || entry.campaign->name == campaign) return &entry;
    names += " " + entry.campaign->name;
  }
  return absl::NotFoundError(fmt::format("no such campaign; the settings have:{}", names.empty() ? " none" : names));
}

}  // namespace segue::bandit
