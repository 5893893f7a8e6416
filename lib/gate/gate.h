#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "gate/options.h"
#include "segue/v1/model.pb.h"

// Whether a candidate replaces the model in force. Everything here is a pure function of scores.
namespace segue {

// keep   = quality_weight * incumbent's quality + agreement_weight
// update = quality_weight * candidate's quality + agreement_weight * ARI
//          - MigrationCost(NMED) - cost_weight * normalised cost - fixed_cost
// The candidate passes if update - keep exceeds `noise_margin` standard errors of the gain, plus `fixed_margin`.
struct GateRule {
  bool unconditional = false;  // every candidate passes; the rewards only rank them
  double quality_weight = 1;
  double agreement_weight = 0;
  double migration_weight = 0;
  double upheaval_weight = 0;  // the further weight of migration beyond kUpheaval
  double cost_weight = 0;
  double fixed_cost = 0;
  double noise_margin = 0;
  double fixed_margin = 0;
  double min_share = 0;

  static constexpr double kUpheaval = 0.25;
  double MigrationCost(double nmed) const {
    return migration_weight * nmed + upheaval_weight * std::max(0.0, nmed - kUpheaval);
  }
};

// What the blend's rule depends on, besides the settings.
struct Occasion {
  bool calm = false;            // customers behave as they did when the model in force was deployed
  double forgone = 0;           // see Forgone
  bool young = false;           // the first few windows, in which nobody relies on the segments yet
  bool first_forecast = false;  // a segmenter with a forecast challenges one without, which was only a stand-in
};

// Each policy is a preset of the rule. Options must have no kAuto left.
GateRule RuleOf(const GateOptions& options, Occasion occasion = {});

// Returns `contender` with its rewards, margin and ruling.
v1::Contender Judge(const GateRule& rule, const v1::Score& incumbent, v1::Contender contender);

// The foresight that was passed up, after one more window in which `incumbent` was kept against `candidate`: a
// cumulative sum, less an allowance for each window. It pays off the calm margin, so a large gain passes soon, a modest
// one if it lasts, and a slight one never.
double Forgone(double so_far, const v1::Score& incumbent, const v1::Score& candidate);

// The order of judged contenders: those that passed first, then by reward.
bool RanksAbove(const v1::Contender& a, const v1::Contender& b);

// The deterioration trigger (equation 7). A model whose quality is undefined has deteriorated.
v1::Trigger CheckTrigger(const GateOptions& options, std::optional<double> initial, std::optional<double> previous,
                         std::optional<double> current);

// Whether candidates are fitted at the close of the given window, counted from 1 after the first model's.
bool FitsCandidates(const GateOptions& options, int64_t window, const v1::Trigger& trigger);

}  // namespace segue
