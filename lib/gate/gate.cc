#include "gate/gate.h"

#include <limits>
#include <tuple>

#include "gate/blend.h"

namespace segue {
namespace {

constexpr double kYoungMigrationShare = 0.3;
// Features that accumulate always leave about this much to gain.
constexpr double kForgoneAllowance = 0.045;

v1::Ruling RulingOn(const GateRule& rule, const v1::Score& incumbent, const v1::Contender& contender) {
  if (rule.unconditional) return v1::RULING_ACCEPTED;
  if (!contender.score().has_quality()) {
    return incumbent.has_quality() ? v1::RULING_UNDEFINED_CANDIDATE : v1::RULING_NO_VALID_COMPARISON;
  }
  if (contender.score().smallest_share() < rule.min_share) return v1::RULING_SEGMENT_TOO_SMALL;
  if (!incumbent.has_quality()) return v1::RULING_ACCEPTED;
  const double gain = contender.update_reward() - contender.keep_reward();
  if (gain <= 0) return v1::RULING_NOT_WORTH_IT;
  return gain > contender.margin() ? v1::RULING_ACCEPTED : v1::RULING_WITHIN_NOISE;
}

}  // namespace

GateRule RuleOf(const GateOptions& options, Occasion occasion) {
  GateRule rule;
  const bool blend = options.quality == QualityMeasure::kBlend;
  rule.unconditional = options.policy != Policy::kReward && options.policy != Policy::kQualityOnly;
  if (blend) rule.min_share = options.min_share;
  if (options.policy != Policy::kReward) return rule;
  if (blend) rule.noise_margin = options.noise_margin;
  if (blend && !occasion.first_forecast) {
    if (!occasion.young) rule.upheaval_weight = options.upheaval_weight;
    if (occasion.calm) rule.fixed_margin = std::max(0.0, options.calm_margin - occasion.forgone);
  }
  if (options.form == GateForm::kSameSnapshot) {
    rule.quality_weight = options.quality_weight;
    rule.agreement_weight = options.agreement_weight;
    rule.fixed_cost = options.switch_weight * options.switch_cost;
  } else {
    rule.migration_weight = options.migration_weight * (blend && occasion.young ? kYoungMigrationShare : 1);
    rule.cost_weight = options.cost_weight;
  }
  return rule;
}

v1::Contender Judge(const GateRule& rule, const v1::Score& incumbent, v1::Contender contender) {
  if (incumbent.has_quality() && contender.score().has_quality()) {
    contender.set_keep_reward(rule.quality_weight * incumbent.quality() + rule.agreement_weight);
    contender.set_update_reward(rule.quality_weight * contender.score().quality() +
                                rule.agreement_weight * contender.ari() - rule.MigrationCost(contender.nmed()) -
                                rule.cost_weight * contender.normalized_cost() - rule.fixed_cost);
    contender.set_margin(rule.quality_weight * (rule.noise_margin * contender.gain_error() + rule.fixed_margin));
  }
  contender.set_ruling(RulingOn(rule, incumbent, contender));
  return contender;
}

double Forgone(double so_far, const v1::Score& incumbent, const v1::Score& candidate) {
  return std::max(0.0, so_far + ForesightWorth(candidate) - ForesightWorth(incumbent) - kForgoneAllowance);
}

bool RanksAbove(const v1::Contender& a, const v1::Contender& b) {
  const auto rank = [](const v1::Contender& contender) {
    const v1::Score& score = contender.score();
    const double quality = score.has_quality() ? score.quality() : std::numeric_limits<double>::lowest();
    return std::tuple(contender.ruling() == v1::RULING_ACCEPTED, contender.ruling() != v1::RULING_SEGMENT_TOO_SMALL,
                      contender.has_update_reward() ? contender.update_reward() : quality);
  };
  return rank(a) > rank(b);
}

v1::Trigger CheckTrigger(const GateOptions& options, std::optional<double> initial, std::optional<double> previous,
                         std::optional<double> current) {
  v1::Trigger trigger;
  if (initial) trigger.set_initial(*initial);
  if (previous) trigger.set_previous(*previous);
  if (current) trigger.set_current(*current);
  trigger.set_fired(!current || (initial && *current < options.trigger_ratio * *initial) ||
                    (previous && *previous - *current > options.trigger_drop));
  return trigger;
}

bool FitsCandidates(const GateOptions& options, int64_t window, const v1::Trigger& trigger) {
  switch (options.policy) {
    case Policy::kStatic:
      return false;
    case Policy::kPeriodic:
      return window % options.period == 0;
    case Policy::kAlways:
    case Policy::kIncremental:
      return true;
    case Policy::kReward:
    case Policy::kQualityOnly:
      break;
  }
  return options.trigger == TriggerMode::kOff || trigger.fired();
}

}  // namespace segue
