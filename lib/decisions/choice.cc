#include "decisions/choice.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/event.h"
#include "base/random.h"
#include "base/status.h"

namespace segue::bandit {
namespace {

using Response = v1::DecideResponse;

absl::Status Check(const v1::DecideRequest& request) {
  if (request.customer_id().empty() || request.customer_id().size() > kMaxCustomerIdBytes) {
    return absl::InvalidArgumentError(fmt::format("customer_id must have 1 to {} bytes", kMaxCustomerIdBytes));
  }
  for (const auto& [name, value] : request.context()) {
    if (!std::isfinite(value)) return absl::InvalidArgumentError("context values must be finite numbers");
  }
  return absl::OkStatus();
}

// A misspelt exclusion is an error: ignoring it would hand out the very action that the caller ruled out.
absl::StatusOr<ActionSet> Exclusions(const v1::DecideRequest& request, const Campaign& campaign) {
  ActionSet excluded = 0;
  for (const std::string& name : request.exclude()) {
    const size_t action = campaign.ActionNamed(name).value_or(0);
    if (action == 0) {
      std::string names;
      for (size_t i = 1; i < campaign.actions.size(); ++i) names += " " + campaign.actions[i].name;
      return absl::InvalidArgumentError(fmt::format("in campaign {}, exclude may name only:{}", campaign.name, names));
    }
    excluded |= Only(action);
  }
  return excluded;
}

}  // namespace

std::string FormatDecisionId(uint64_t id) { return fmt::format("{:016x}", id); }

uint64_t ParseDecisionId(const std::string& text) {
  uint64_t id = 0;
  return absl::SimpleHexAtoi(text, &id) ? id : 0;
}

absl::StatusOr<Choice> Choice::Make(const v1::DecideRequest& request, const Knowledge& knowledge,
                                    const CustomerSource& customers, uint64_t id, Timestamp now) {
  RETURN_IF_ERROR(Check(request));
  ASSIGN_OR_RETURN(const Knowledge::Entry* known, knowledge.Named(request.campaign()));
  const Campaign& campaign = *known->campaign;
  Choice choice;
  choice.campaign_ = &campaign;
  ASSIGN_OR_RETURN(choice.excluded_, Exclusions(request, campaign));

  store::v1::Proposal& proposal = choice.proposal_;
  proposal.set_campaign(campaign.name);
  proposal.set_customer_id(customers.StoredId(request.customer_id()));
  proposal.set_holdout(IsHeldOut(campaign, proposal.customer_id()));
  const Profile profile = customers.ProfileOf(proposal.customer_id(), NeedsFeatures(campaign));
  proposal.set_segment_id(profile.segment);
  proposal.set_model_version(profile.model_version);
  const auto context = [&](const std::string& name) {
    const auto found = request.context().find(name);
    return found == request.context().end() ? std::nullopt : std::optional(found->second);
  };
  const std::optional<Cell> cell = CellOf(campaign, profile, context, choice.excluded_);
  if (request.preview()) choice.reason_ = Response::REASON_PREVIEW;
  if (!cell) choice.reason_ = Response::REASON_NOT_ELIGIBLE;
  if (const Timestamp through = customers.ErasedThrough(proposal.customer_id()); through != kNever) {
    proposal.set_erased_through(through);
    if (!customers.HasEventAfter(proposal.customer_id(), through)) choice.reason_ = Response::REASON_ERASED;
  }
  if (!cell) return choice;

  const Chances chances = proposal.holdout() ? Chances{1} : known->policy.ChancesIn(*cell);
  const size_t action =
      request.preview() ? std::ranges::max_element(chances) - chances.begin() : Draw(chances, Random(id).Uniform());
  for (size_t each = 0; each < campaign.actions.size(); ++each) {
    if (each == action) proposal.set_action(proposal.eligible_size());
    if (each != action && !cell->Allows(each)) continue;
    proposal.add_eligible(campaign.actions[each].name);
    if (request.preview()) choice.previewed_.push_back(chances[each]);
  }
  proposal.set_probability(chances[action]);
  proposal.set_id(id);
  proposal.set_edition(known->edition);
  proposal.set_time(now);
  proposal.set_cooldown(campaign.cooldown);
  proposal.set_reward_window(campaign.reward_window);
  proposal.set_range(cell->range);
  proposal.set_needs_confirmation(campaign.confirm_shown);
  return choice;
}

void Choice::Answer(Response& response) const {
  AnswerNothing(reason_, response);
  if (reason_ != Response::REASON_PREVIEW) return;
  response.set_action(proposal_.eligible(static_cast<int>(proposal_.action())));
  response.set_probability(proposal_.probability());
  *response.mutable_eligible_actions() = proposal_.eligible();
  response.mutable_probabilities()->Add(previewed_.begin(), previewed_.end());
}

void Choice::AnswerWith(const Decision& standing, Response& response) const {
  const bool ruled_out = excluded_ & Only(campaign_->ActionNamed(standing.action()).value_or(0));
  response.set_cooldown_ends_ms(standing.cooldown_end());
  if (ruled_out) return AnswerNothing(Response::REASON_COOLING_DOWN, response);
  response.set_reason(standing.id == proposal_.id() ? Response::REASON_DECIDED : Response::REASON_REPEATED);
  response.set_decision_id(FormatDecisionId(standing.id));
  response.set_action(standing.action());
  response.set_probability(standing.probability);
  response.set_holdout(standing.holdout);
  response.set_campaign(campaign());
  response.set_segment_id(standing.segment);
  response.set_model_version(standing.model_version);
  for (const std::string& action : standing.terms->eligible) response.add_eligible_actions(action);
  response.set_decided_at_ms(standing.time);
  response.set_reward_window_ends_ms(standing.window_end());
}

void Choice::AnswerNothing(Response::Reason reason, Response& response) const {
  response.set_reason(reason);
  response.set_action(std::string(kDoNothing));
  response.set_probability(1);
  response.set_holdout(proposal_.holdout());
  response.set_campaign(campaign());
  response.set_segment_id(proposal_.segment_id());
  response.set_model_version(proposal_.model_version());
}

}  // namespace segue::bandit
