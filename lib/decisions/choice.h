#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "decisions/book.h"
#include "decisions/customers.h"
#include "decisions/knowledge.h"
#include "segue/store/v1/decisions.pb.h"
#include "segue/v1/actions.pb.h"

namespace segue::bandit {

std::string FormatDecisionId(uint64_t id);
// Zero, which no decision has, for text that is no id.
uint64_t ParseDecisionId(const std::string& text);

// One request to decide, worked out as far as it can be without the book.
class Choice {
 public:
  // `id` seeds the draw.
  static absl::StatusOr<Choice> Make(const v1::DecideRequest& request, const Knowledge& knowledge,
                                     const CustomerSource& customers, uint64_t id, Timestamp now);

  const std::string& campaign() const { return proposal_.campaign(); }
  const std::string& customer() const { return proposal_.customer_id(); }
  Timestamp erased_through() const { return ErasedThrough(proposal_); }
  // Null when there is nothing to record.
  store::v1::Proposal* proposal() { return reason_ == v1::DecideResponse::REASON_DECIDED ? &proposal_ : nullptr; }

  // Each of these fills in a whole answer.
  void Answer(v1::DecideResponse& response) const;
  void AnswerWith(const Decision& standing, v1::DecideResponse& response) const;
  void AnswerNothing(v1::DecideResponse::Reason reason, v1::DecideResponse& response) const;

 private:
  Choice() = default;

  const Campaign* campaign_ = nullptr;
  ActionSet excluded_ = 0;
  v1::DecideResponse::Reason reason_ = v1::DecideResponse::REASON_DECIDED;
  store::v1::Proposal proposal_;
  std::vector<double> previewed_;
};

}  // namespace segue::bandit
