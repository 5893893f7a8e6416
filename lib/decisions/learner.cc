#include "decisions/learner.h"

#include <algorithm>

#include "base/status.h"

namespace segue::bandit {
namespace {

// Bounds the time for which one step holds the desk's lock.
constexpr int kMostAtOnce = 4096;
constexpr int kMostSealedAtOnce = 16 * kMostAtOnce;
// After an outage, callers get this long to send the rewards that they could not.
constexpr Duration kGraceAfterOutage = kMinute;
// Editions that are no longer in the settings, kept in case they return.
constexpr int kDormantEditions = 8;

// Whether the scorer knows all that bears on the decision's outcome.
bool IsComplete(const Campaign& campaign, const Decision& decision, Timestamp events_complete) {
  return campaign.reward == RewardSource::kExplicit || decision.window_end() < events_complete;
}

}  // namespace

std::vector<Partition> Learner::Assign(const Position& /*input*/, Timestamp wall) {
  reader_ = {};
  checkpoint_.Clear();
  tracks_.clear();
  assigned_at_ = wall;
  unsaved_ = false;
  return {desk_.topics().learned};
}

absl::Status Learner::Restore(const Batch& batch) {
  ASSIGN_OR_RETURN(std::optional<wire::LearningCheckpoint> checkpoint, reader_.Read(batch));
  if (checkpoint) checkpoint_ = *std::move(checkpoint);
  return absl::OkStatus();
}

absl::Status Learner::Flush(Timestamp wall, Output& output) {
  const std::shared_ptr<const Knowledge> knowledge = desk_.knowledge();
  const std::vector<std::shared_ptr<const Model>> models = desk_.customers().Models();
  for (size_t i = 0; i < knowledge->campaigns.size(); ++i) {
    const Knowledge::Entry& known = knowledge->campaigns[i];
    if (i == tracks_.size()) {
      ASSIGN_OR_RETURN(Learning learning, LoadLearning(*known.campaign, known.edition, checkpoint_));
      tracks_.push_back({std::move(learning)});
    }
    Learning& learning = tracks_[i].learning;
    for (const std::shared_ptr<const Model>& model : models) {
      if (model->version() <= learning.model_version) continue;
      learning.Adopt(*known.campaign, *model);
      unsaved_ |= learning.decisions > 0;
    }
    SealWhatIsDue(known, wall, tracks_[i]);
    output.more_work |= Advance(known, learning);
  }
  if (unsaved_ && wall - saved_at_ >= SaveInterval()) {
    Save(*knowledge, output);
    saved_at_ = wall;
    unsaved_ = false;
  }
  return absl::OkStatus();
}

void Learner::SealWhatIsDue(const Knowledge::Entry& known, Timestamp wall, Track& track) {
  const Campaign& campaign = *known.campaign;
  const bool live = desk_.options().clock == DecisionClock::kWall;
  if (live && wall - assigned_at_ < std::min(kGraceAfterOutage, campaign.reward_window)) return;
  const Timestamp now = desk_.Now();
  const Timestamp complete = desk_.customers().Times().complete;
  Place through = kBeforeAll;
  desk_.WithBook([&](Book& book, int64_t /*next_offset*/) {
    const Book::Run& run = book.RunOf(known.edition);
    if (run.sealed < track.seal_asked && wall - track.seal_asked_at < desk_.options().timeout) return;
    auto next = run.After(std::max(run.sealed, track.learning.closed_through));
    for (int taken = 0; next != run.decisions.end() && taken < kMostSealedAtOnce; ++next, ++taken) {
      const bool due = next->window_end() <= now && IsComplete(campaign, *next, complete);
      if (!due && !desk_.IsMisdated(next->time, now)) break;
      through = next->place;
    }
  });
  if (through == kBeforeAll) return;
  desk_.Seal(known.edition, through);
  track.seal_asked = through;
  track.seal_asked_at = wall;
}

bool Learner::Advance(const Knowledge::Entry& known, Learning& learning) {
  const Campaign& campaign = *known.campaign;
  const CustomerSource& customers = desk_.customers();
  const Timestamp now = desk_.Now();
  const Timestamp complete = customers.Times().complete;
  int counted = 0;
  std::vector<Decision> sealed;
  desk_.WithBook([&](Book& book, int64_t /*next_offset*/) {
    const Book::Run& run = book.RunOf(known.edition);
    for (auto next = run.After(learning.counted_through); next != run.decisions.end() && counted < kMostAtOnce;
         ++next) {
      learning.Count(campaign, *next);
      ++counted;
    }
    const auto end = run.After(std::min(run.sealed, learning.counted_through));
    for (auto next = run.After(learning.closed_through); next < end && sealed.size() < kMostAtOnce; ++next) {
      // The seal may be an earlier learner's, whose ledgers were further along than these.
      if (!IsComplete(campaign, *next, complete) && !desk_.IsMisdated(next->time, now)) break;
      sealed.push_back(*next);
    }
  });

  for (const Decision& decision : sealed) {
    // A reward or a confirmation names the decision, so a retry was given it after all.
    const bool unclaimed = decision.withdrawn && !decision.outcome && !decision.shown;
    if (unclaimed || desk_.IsMisdated(decision.time, now) || desk_.IsErased(decision)) {
      learning.LeaveOut(decision);
      continue;
    }
    // An event at the very time of the decision may be what prompted it, so it earns nothing.
    const auto attributed = [&] {
      return OutcomeOf(campaign.reward,
                       customers.ActivityOf(decision.customer, decision.time + 1, decision.window_end() + 1));
    };
    learning.Close(campaign, known.policy, decision, decision.outcome ? *decision.outcome : attributed());
  }
  // A period from a wrong clock would pass for the latest for good.
  std::erase_if(learning.periods, [&](const auto& period) { return desk_.IsMisdated(period.first, now); });
  unsaved_ |= counted > 0 || !sealed.empty();
  return counted == kMostAtOnce || sealed.size() == kMostAtOnce;
}

// Often enough to add little to the wait for a reward.
Duration Learner::SaveInterval() const {
  constexpr Duration kShortest = 100;
  const ActionOptions& options = desk_.options();
  if (options.clock == DecisionClock::kEvents) return kShortest;
  const Duration window = std::ranges::min_element(options.campaigns, {}, &Campaign::reward_window)->reward_window;
  return std::clamp(window / 20, kShortest, 5 * kSecond);
}

void Learner::Save(const Knowledge& knowledge, Output& output) {
  wire::LearningCheckpoint next;
  desk_.WithBook([&](Book& book, int64_t next_offset) {
    const Book::Start start = book.LatestStart(next_offset);
    next.set_resume_offset(start.offset);
    next.mutable_beaten()->Add(start.beaten.begin(), start.beaten.end());
  });
  for (size_t i = 0; i < tracks_.size(); ++i) {
    const Knowledge::Entry& known = knowledge.campaigns[i];
    *next.add_campaigns() = StoreLearning(*known.campaign, known.edition, tracks_[i].learning);
  }
  for (wire::CampaignLearning& earlier : *checkpoint_.mutable_campaigns()) {
    const bool dormant = std::ranges::count(knowledge.campaigns, earlier.edition(), &Knowledge::Entry::edition) == 0;
    if (dormant && next.campaigns_size() < tracks_.size() + kDormantEditions)
      *next.add_campaigns() = std::move(earlier);
  }
  checkpoint_ = std::move(next);
  output.messages = CheckpointMessages(desk_.topics().learned, checkpoint_);
  output.trims.push_back({.partition = desk_.topics().learned, .message = 0, .delay = 10 * kSecond});
}

}  // namespace segue::bandit
