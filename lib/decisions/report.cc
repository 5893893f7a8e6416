#include "decisions/report.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "bandit/fairness.h"

namespace segue::bandit {
namespace {

// A segment with fewer decisions has rates too noisy to compare.
constexpr int64_t kLeastForRates = 10;

std::string SegmentName(SegmentId segment, const Model* model) {
  if (segment == kNoSegment) return "No segment yet";
  return model && !model->NameOf(segment).empty() ? model->NameOf(segment) : fmt::format("Former segment {}", segment);
}

void Fill(const Estimate& estimate, v1::IntervalEstimate* out) {
  out->set_value(estimate.value);
  if (!estimate.margin) return;
  out->set_low(estimate.value - *estimate.margin);
  out->set_high(estimate.value + *estimate.margin);
}

void Fill(const Comparison& comparison, v1::CampaignLift* out) {
  out->set_treated(std::llround(comparison.treated.outcome.Weight()));
  out->set_held_out(std::llround(comparison.held_out.outcome.Weight()));
  out->set_held_out_outcome(comparison.held_out.outcome.Mean());
  Fill(Lift(comparison.treated.outcome, comparison.held_out.outcome), out->mutable_outcome());
  Fill(Lift(comparison.treated.reward, comparison.held_out.reward), out->mutable_reward());
}

void AddTable(const Knowledge::Entry& known, const Model* model, v1::CampaignReport& report) {
  const Campaign& campaign = *known.campaign;
  const Evidence& evidence = known.learning.evidence;
  const std::vector<Tally> totals = evidence.Totals();
  std::map<Cell, size_t> cells;
  for (const Cell& cell : evidence.cells) cells.emplace(cell, cells.size());
  for (const auto& [cell, index] : cells) {
    v1::LearnedRow& row = *report.add_table();
    row.set_segment_id(cell.segment);
    row.set_segment_name(SegmentName(cell.segment, model));
    row.set_range(RangeName(campaign, cell.range));
    row.set_best_action(campaign.actions[known.policy.BestIn(cell)].name);
    const Chances chances = known.policy.ChancesIn(cell);
    for (size_t action = 0; action < campaign.actions.size(); ++action) {
      if (!cell.Allows(action)) continue;
      const Belief& value = known.policy.ValuesIn(cell)[action];
      v1::LearnedRow::Entry& entry = *row.add_entries();
      entry.set_action(campaign.actions[action].name);
      entry.set_expected_reward(value.mean);
      entry.set_uncertainty(std::sqrt(value.variance));
      entry.set_outcomes(totals[index * campaign.actions.size() + action].count);
      entry.set_probability(chances[action]);
    }
  }
}

void AddOffPolicy(const Campaign& campaign, const Learning& learning, v1::CampaignReport& report) {
  for (size_t target = 0; target < learning.off_policy.size(); ++target) {
    const auto& [self_normalised, doubly_robust] = learning.off_policy[target];
    if (self_normalised.Weight() == 0) continue;
    v1::OffPolicyEstimate& out = *report.add_off_policy();
    out.set_policy(target < campaign.actions.size() ? "always " + campaign.actions[target].name : "best known");
    Fill(self_normalised.ToEstimate(), out.mutable_self_normalised());
    Fill(doubly_robust.ToEstimate(), out.mutable_doubly_robust());
  }
}

void AddTo(std::vector<int64_t>& sum, const std::vector<int64_t>& counts) {
  sum.resize(counts.size());
  std::ranges::transform(sum, counts, sum.begin(), std::plus());
}

// By action, then segment, over the reward window that ended `windows_ago`.
std::vector<std::vector<double>> Rates(const Campaign& campaign, const Learning& learning, int windows_ago) {
  std::vector<std::vector<double>> rates(campaign.actions.size());
  if (learning.periods.empty()) return rates;
  const Duration window = kPeriodsPerWindow * PeriodOf(campaign);
  ActionCounts sums;
  for (const auto& [start, segments] : learning.periods) {
    if ((learning.periods.rbegin()->first - start) / window != windows_ago) continue;
    for (const auto& [segment, counts] : segments) AddTo(sums[segment], counts);
  }
  for (const auto& [segment, counts] : sums) {
    const double total = std::reduce(counts.begin(), counts.end());
    if (total < kLeastForRates) continue;
    for (size_t action = 0; action < counts.size(); ++action) rates[action].push_back(counts[action] / total);
  }
  return rates;
}

void AddFairness(const Campaign& campaign, const Learning& learning, v1::CampaignFairness& fairness) {
  const auto rates = Rates(campaign, learning, 0);
  const auto earlier = Rates(campaign, learning, 1);
  fairness.set_inequality(OverallInequality(rates));
  for (size_t action = 0; action < rates.size(); ++action) {
    v1::CampaignFairness::Entry& entry = *fairness.add_entries();
    entry.set_action(campaign.actions[action].name);
    entry.set_gini(PaperGini(rates[action]));
    if (!earlier[action].empty()) entry.set_gini_change(std::abs(entry.gini() - PaperGini(earlier[action])));
    entry.set_inequality(Inequality(rates[action]));
  }
}

void AddHistory(const Learning& learning, v1::CampaignReport& report) {
  for (const auto& [start, segments] : learning.periods) {
    std::vector<int64_t> sum;
    for (const auto& [segment, counts] : segments) AddTo(sum, counts);
    v1::SharePeriod& period = *report.add_history();
    period.set_start_ms(start);
    period.set_decisions(std::reduce(sum.begin(), sum.end()));
    for (const double count : sum) period.add_shares(count / std::max<int64_t>(1, period.decisions()));
  }
}

}  // namespace

v1::CampaignReport ReportOn(const Knowledge::Entry& known, const Model* model) {
  const Campaign& campaign = *known.campaign;
  const Learning& learning = known.learning;
  v1::CampaignReport report;
  report.set_name(campaign.name);
  report.set_example(campaign.name == kExampleCampaign);
  for (const Action& action : campaign.actions) report.add_actions(action.name);
  report.set_decisions(learning.decisions);
  report.set_closed(learning.closed);
  report.set_left_out(learning.left_out);
  AddTable(known, model, report);
  Fill(learning.overall, report.mutable_lift());
  for (const auto& [segment, comparison] : learning.segments) {
    v1::CampaignLift& lift = *report.add_segment_lifts();
    lift.set_segment_id(segment);
    lift.set_segment_name(SegmentName(segment, model));
    Fill(comparison, &lift);
  }
  AddOffPolicy(campaign, learning, report);
  AddFairness(campaign, learning, *report.mutable_fairness());
  AddHistory(learning, report);
  return report;
}

}  // namespace segue::bandit
