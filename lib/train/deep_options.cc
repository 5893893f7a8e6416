#include "train/deep_options.h"

namespace segue {

void Declare(SettingsTable& table, DeepOptions& options) {
  table.Integer("model.deep.customers", options.customers, 100, 100'000,
                "The most sampled customers that hybrid-rl, dec and idec train on.");
  table.Integer("model.deep.update_orders", options.update_orders, 0, INT64_MAX,
                "How many new orders and visits a fine-tuning waits for. Zero fine-tunes at every window's close.");
  table.Integer("model.deep.refit_windows", options.refit_windows, 0, 1000,
                "How many windows pass between fits from scratch. Zero only ever fine-tunes the first.");
  StageOptions& stages = options.hybrid.stages;
  table.Integer("model.deep.pretrain_epochs", stages.pretrain_epochs, 1, 1000, "Epochs of reconstruction alone.");
  table.Integer("model.deep.refine_epochs", stages.refine_epochs, 0, 1000, "Epochs of the whole loss that follow.");
  table.Integer("model.deep.update_epochs", stages.update_epochs, 0, 1000, "Epochs of a fine-tuning.");
  table.Number("model.deep.learning_rate", stages.learning_rate, 1e-6, 0.1, "Adam's, in those three stages.");
  SearchOptions& search = options.hybrid.search;
  table.Choice("model.deep.search", search.method,
               {{"q-network", SearchMethod::kQNetwork}, {"random", SearchMethod::kRandom}},
               "How hybrid-rl chooses the number of segments, the latent size and the clusterer.");
  table.Integer("model.deep.episodes", search.episodes, 0, 10'000, "How many choices that search tries.");
  table.Number("model.deep.gap_bonus", options.hybrid.gap_bonus, 0, 100,
               "The search's extra reward for each cluster, if all are parted by gaps. Zero gives the paper's reward.");
}

void Declare(SettingsTable& table, ExplanationOptions& options) {
  table.Integer("explain.customers", options.customers, 100, 100'000,
                "The most sampled customers that a model's explanation is worked out from. A fifth are held out.");
  table.Integer("explain.trees", options.trees, 1, 500, "Trees in the random forest that imitates each model.");
  table.Integer("explain.rule_conditions", options.rule_conditions, 1, 8, "The most conditions in a segment's rule.");
  table.Integer("explain.map_points", options.map_points, 0, 5000,
                "Customers drawn, without ids, on the customer map. With 0 it shows only the segments' centres.");
}

}  // namespace segue
