#include <fmt/format.h>

#include <iostream>

#include "cli/connection.h"
#include "cli/output.h"
#include "segue/v1/actions.grpc.pb.h"

namespace segue {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string Number(double value) { return fmt::format("{:.3f}", value); }

std::string Interval(const v1::IntervalEstimate& estimate) {
  const std::string range =
      estimate.has_low() ? Number(estimate.low()) + " to " + Number(estimate.high()) : "too few to tell";
  return fmt::format("{} ({})", Number(estimate.value()), range);
}

Rows Learned(const v1::CampaignReport& report) {
  Rows rows = {{"segment", "action", "expected reward", "outcomes", "given", ""}};
  for (const v1::LearnedRow& row : report.table()) {
    std::string heading = row.segment_name() + (row.range().empty() ? "" : ", " + row.range());
    for (const v1::LearnedRow::Entry& entry : row.entries()) {
      rows.push_back({std::exchange(heading, ""), entry.action(), Number(entry.expected_reward()),
                      WithCommas(static_cast<int64_t>(entry.outcomes())),
                      fmt::format("{:.1f}%", 100 * entry.probability()),
                      entry.action() == row.best_action() ? "best" : ""});
    }
  }
  return rows;
}

Rows Lifts(const v1::CampaignReport& report) {
  Rows rows = {{"lift per decision", "treated", "held out", "in outcome (95%)", "after costs (95%)"}};
  const auto add = [&](const std::string& name, const v1::CampaignLift& lift) {
    if (lift.treated() == 0 || lift.held_out() == 0) return;
    rows.push_back({name, WithCommas(lift.treated()), WithCommas(lift.held_out()), Interval(lift.outcome()),
                    Interval(lift.reward())});
  };
  add("All", report.lift());
  for (const v1::CampaignLift& lift : report.segment_lifts()) add(lift.segment_name(), lift);
  return rows;
}

Rows OffPolicy(const v1::CampaignReport& report) {
  Rows rows = {{"reward under another policy", "self-normalised (95%)", "doubly robust (95%)"}};
  for (const v1::OffPolicyEstimate& estimate : report.off_policy()) {
    rows.push_back({estimate.policy(), Interval(estimate.self_normalised()), Interval(estimate.doubly_robust())});
  }
  return rows;
}

Rows Fairness(const v1::CampaignReport& report) {
  Rows rows = {{"fairness across segments", "inequality (0 = alike)", "paper's Gini", "its change"}};
  if (report.decisions() == 0) return rows;
  rows.push_back({"All", Number(report.fairness().inequality()), "", ""});
  for (const v1::CampaignFairness::Entry& entry : report.fairness().entries()) {
    rows.push_back({entry.action(), Number(entry.inequality()), Number(entry.gini()), Number(entry.gini_change())});
  }
  return rows;
}

class ActionsCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--campaign NAME", *request_.mutable_campaign(), "Only this one");
    flags.Add("--json", json_, "Print it as JSON");
    connection_.Declare(flags);
  }

  absl::Status Run() override {
    ASSIGN_OR_RETURN(const auto response, connection_.Call<v1::Actions>(&v1::Actions::Stub::GetActionReport, request_));
    if (json_) {
      std::cout << ToJson(response) << '\n';
      return absl::OkStatus();
    }
    const char* gap = "";
    for (const v1::CampaignReport& report : response.campaigns()) {
      std::cout << fmt::format(
          "{}Campaign {}{}: {} decisions, {} with a closed reward window, {} of those left out\n",
          std::exchange(gap, "\n"), report.name(), report.example() ? " (built in, with made-up costs)" : "",
          WithCommas(report.decisions()), WithCommas(report.closed()), WithCommas(report.left_out()));
      for (const Rows& rows : {Learned(report), Lifts(report), OffPolicy(report), Fairness(report)}) {
        if (rows.size() > 1) std::cout << '\n' << FormatTable(rows);
      }
    }
    return absl::OkStatus();
  }

 private:
  v1::GetActionReportRequest request_;
  bool json_ = false;
  Connection connection_;
};

const bool kRegistered = RegisterCommand<ActionsCommand>(
    "actions", CommandGroup::kCustomers, "Show what each segment's actions earn, with lift and fairness");

}  // namespace
}  // namespace segue
