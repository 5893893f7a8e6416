#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>

#include "base/json.h"
#include "cli/connection.h"
#include "segue/v1/actions.grpc.pb.h"

namespace segue {
namespace {

// Written out because protobuf's JSON would quote the version, and shout the reason.
std::string ToJsonLine(const v1::DecideResponse& decision) {
  std::vector<std::string> eligible;
  for (const std::string& action : decision.eligible_actions()) eligible.push_back(JsonString(action));
  const std::string reason = v1::DecideResponse::Reason_Name(decision.reason());
  const bool recorded = !decision.decision_id().empty();
  const bool previewed = decision.reason() == v1::DecideResponse::REASON_PREVIEW;
  return fmt::format(
      R"({{"decision_id": {}, "action": {}, "probability": {}, "holdout": {}, "reason": "{}", "campaign": {}, )"
      R"("segment_id": {}, "model_version": {}, "eligible_actions": [{}]{}{}}})",
      recorded ? JsonString(decision.decision_id()) : "null", JsonString(decision.action()), decision.probability(),
      decision.holdout(), absl::AsciiStrToLower(reason.substr(reason.find('_') + 1)), JsonString(decision.campaign()),
      decision.segment_id() ? std::to_string(decision.segment_id()) : "null", decision.model_version(),
      fmt::join(eligible, ", "),
      previewed ? fmt::format(R"(, "probabilities": [{}])", fmt::join(decision.probabilities(), ", ")) : "",
      recorded ? fmt::format(R"(, "cooldown_ends": "{}")", FormatTime(decision.cooldown_ends_ms())) : "");
}

class DecideCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("CUSTOMER", *request_.mutable_customer_id(), "The customer's id");
    flags.Add("--campaign NAME", *request_.mutable_campaign(), "By default, the first in the settings");
    flags.Add("--exclude ACTION", exclude_, "An action that the customer must not get");
    flags.Add("--context NAME=NUMBER", context_, "A value for the campaign's conditions and split");
    flags.Add("--preview", preview_, "Record nothing, and show each action's probability");
    connection_.Declare(flags);
    flags.Example("segue decide 17850 --context basket=62.5 --exclude voucher");
  }

  absl::Status Run() override {
    request_.set_preview(preview_);
    for (const std::string& action : exclude_) request_.add_exclude(action);
    for (const std::string& pair : context_) {
      const size_t equals = pair.find('=');
      if (equals == std::string::npos ||
          !absl::SimpleAtod(pair.substr(equals + 1), &(*request_.mutable_context())[pair.substr(0, equals)])) {
        return absl::InvalidArgumentError("--context takes NAME=NUMBER, not " + PrintableText(pair));
      }
    }
    ASSIGN_OR_RETURN(const auto decision, connection_.Call<v1::Actions>(&v1::Actions::Stub::Decide, request_));
    std::cout << ToJsonLine(decision) << '\n';
    return absl::OkStatus();
  }

 private:
  v1::DecideRequest request_;
  std::vector<std::string> exclude_;
  std::vector<std::string> context_;
  bool preview_ = false;
  Connection connection_;
};

class RewardCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("DECISION", *request_.mutable_decision_id(), "The decision's id");
    flags.Add("--outcome NUMBER", outcome_, "Before costs: an amount, or 1 for a success");
    connection_.Declare(flags);
  }

  absl::Status Run() override {
    request_.set_outcome(outcome_);
    ASSIGN_OR_RETURN(const auto response, connection_.Call<v1::Actions>(&v1::Actions::Stub::Reward, request_));
    if (response.receipt() == v1::RECEIPT_UNKNOWN_DECISION) return absl::NotFoundError("no open decision has that id");
    if (response.receipt() == v1::RECEIPT_WINDOW_CLOSED) return absl::OutOfRangeError("its reward window has closed");
    std::cout << (response.receipt() == v1::RECEIPT_RECORDED ? "Recorded.\n"
                                                             : "It already has an outcome, which stands.\n");
    return absl::OkStatus();
  }

 private:
  v1::RewardRequest request_;
  double outcome_ = 1;
  Connection connection_;
};

const bool kRegistered =
    RegisterCommand<DecideCommand>("decide", CommandGroup::kCustomers,
                                   "Choose an action for a customer, and print it as JSON") &&
    RegisterCommand<RewardCommand>("reward", CommandGroup::kCustomers, "Report a decision's outcome");

}  // namespace
}  // namespace segue
