#include "gate/options.h"

#include <array>

namespace segue {
namespace {

constexpr std::array kPolicyNames = {"reward", "quality-only", "periodic", "static", "always", "incremental"};
constexpr std::array kFormNames = {"temporal", "same-snapshot"};

// `names` are in the order of the enum's values.
template <typename Enum, size_t kCount>
void DeclareEnum(SettingsTable& table, const std::string& key, Enum& field,
                 const std::array<const char*, kCount>& names, const std::string& help) {
  std::vector<std::pair<std::string, Enum>> choices;
  choices.reserve(kCount);
  for (const char* name : names) choices.emplace_back(name, static_cast<Enum>(choices.size()));
  table.Choice(key, field, choices, help);
}

}  // namespace

std::string_view PolicyName(Policy policy) { return kPolicyNames[static_cast<size_t>(policy)]; }
std::string_view FormName(GateForm form) { return kFormNames[static_cast<size_t>(form)]; }

void Declare(SettingsTable& table, GateOptions& options) {
  DeclareEnum(table, "gate.policy", options.policy, kPolicyNames, "When the model in force is replaced.");
  DeclareEnum(table, "gate.form", options.form, kFormNames,
              "Whether a candidate is judged on the next window, or on the one it was fitted on.");
  DeclareEnum(table, "gate.quality", options.quality, std::array{"auto", "silhouette", "blend"},
              "What the gate compares: the silhouette alone, or its blend with foresight. `auto` is the silhouette "
              "for minibatch-kmeans, kmeans and birch, and otherwise the blend.");
  table.Integer("gate.period", options.period, 1, 10'000, "Windows between refits under the periodic policy.");
  table.Flag("gate.manual_approval", options.manual_approval,
             "Whether a candidate that passes the gate waits for an operator's approval.");

  DeclareEnum(table, "gate.trigger", options.trigger, std::array{"auto", "deterioration", "off"},
              "Whether the selective policies fit candidates only after quality has deteriorated, or at every window "
              "(`off`). `auto` waits for deterioration when the quality is the silhouette.");
  table.Number("gate.trigger_ratio", options.trigger_ratio, 0, 1,
               "The trigger fires when quality is below this share of the first model's.");
  table.Number("gate.trigger_drop", options.trigger_drop, 0, 2,
               "The trigger fires when quality falls by more than this in one window.");

  table.Number("gate.quality_weight", options.quality_weight, 0, 100, "Same-snapshot reward: the weight of quality.");
  table.Number("gate.agreement_weight", options.agreement_weight, 0, 100,
               "Same-snapshot reward: the weight of the ARI with the model in force.");
  table.Number("gate.switch_weight", options.switch_weight, 0, 100,
               "Same-snapshot reward: the weight of gate.switch_cost.");
  table.Number("gate.switch_cost", options.switch_cost, 0, 100, "Same-snapshot reward: the fixed cost of a switch.");

  table.Number("gate.migration_weight", options.migration_weight, 0, 100,
               "Temporal reward: the quality that moving every customer (NMED 1) must gain.");
  table.Number("gate.cost_weight", options.cost_weight, 0, 100,
               "Temporal reward: the quality that a fit of the usual cost must gain.");
  DeclareEnum(table, "gate.cost", options.cost, std::array{"work", "time"},
              "A fit's cost: a count of its arithmetic, or its measured time, with which replays may differ.");

  table.Number("gate.upheaval_weight", options.upheaval_weight, 0, 100,
               "Under the blend, the further weight of migration beyond 25% of customers.");
  table.Number("gate.noise_margin", options.noise_margin, 0, 100,
               "Under the blend, the standard errors by which a candidate must win.");
  table.Number("gate.calm_margin", options.calm_margin, 0, 100,
               "Under the blend, the further quality by which a candidate must win while customers behave as before.");
  table.Number("gate.min_share", options.min_share, 0, 0.2,
               "Under the blend, the smallest share of customers that a candidate's segment may have.");

  table.Integer("gate.silhouette_sample", options.silhouette_sample, 100, 20'000,
                "The most customers on whom a silhouette is measured.");
  table.Integer("gate.drift_sample", options.drift_sample, 0, 20'000,
                "The most customers on whom drift is measured. Zero turns it off.");
}

}  // namespace segue
