#include "actions/action_metrics.h"

#include <absl/strings/ascii.h>

namespace segue::bandit {
namespace {

// REASON_NOT_ELIGIBLE becomes not_eligible.
std::string Label(const std::string& name) { return absl::AsciiStrToLower(name.substr(name.find('_') + 1)); }

}  // namespace

void ReportCounts(const Desk::Counts& counts, MetricSink& sink) {
  for (int reason = 1; reason < counts.answers.size(); ++reason) {
    sink.Counter("decide_answers_total", "Answers to Decide, by their reason.", counts.answers[reason],
                 {{"reason", Label(v1::DecideResponse::Reason_Name(reason))}});
  }
  for (int receipt = 1; receipt < counts.rewards.size(); ++receipt) {
    sink.Counter("rewards_total", "Reported rewards, by what became of them.", counts.rewards[receipt],
                 {{"receipt", Label(v1::Receipt_Name(receipt))}});
  }
  sink.Gauge("decisions_open", "Decisions in their cool-down or reward window.", counts.open);
}

void ReportCampaign(const v1::CampaignReport& report, MetricSink& sink) {
  const MetricSink::Labels campaign = {{"campaign", report.name()}};
  sink.Counter("campaign_decisions_total", "Decisions made by all scorers.", report.decisions(), campaign);
  sink.Counter("campaign_closed_total", "Decisions whose reward window has closed.", report.closed(), campaign);
  sink.Gauge("campaign_inequality", "How unevenly segments get actions; 0 is alike.", report.fairness().inequality(),
             campaign);
  if (const v1::IntervalEstimate& lift = report.lift().reward(); lift.has_low()) {
    for (const auto& [bound, value] :
         {std::pair("low", lift.low()), {"estimate", lift.value()}, {"high", lift.high()}}) {
      sink.Gauge("campaign_lift", "Reward per decision above the control group's, with its 95% interval.", value,
                 {campaign[0], {"bound", bound}});
    }
  }
  for (int action = 0; action < report.actions_size(); ++action) {
    const MetricSink::Labels labels = {campaign[0], {"action", report.actions(action)}};
    const v1::CampaignFairness::Entry& fairness = report.fairness().entries(action);
    sink.Gauge("action_gini", "The Hybrid-RL paper's Gini; highest when segments are treated alike.", fairness.gini(),
               labels);
    sink.Gauge("action_gini_change", "Its absolute change since the reward window before.", fairness.gini_change(),
               labels);
    sink.Gauge("action_inequality", "The Gini coefficient of the action's rates across segments.",
               fairness.inequality(), labels);
    if (report.history().empty()) continue;
    sink.Gauge("action_share", "The action's share of the latest period's decisions.",
               report.history().rbegin()->shares(action), labels);
  }
}

}  // namespace segue::bandit
