#include "train/options.h"

#include <absl/strings/str_join.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <memory>

#include "base/status.h"
#include "train/algorithms.h"

namespace segue {
namespace {

void DeclareFeatures(SettingsTable& table, std::vector<Measure>& features) {
  const auto names = std::make_shared<std::vector<std::string>>();
  for (const Measure measure : features) names->emplace_back(MeasureName(measure));
  SettingsTable plain;
  plain.List("model.features", *names, "The features that minibatch-kmeans, kmeans and birch cluster on.");
  SettingsTable::Entry entry = plain.entries().front();
  entry.set = [read_list = entry.set, names, &features](const YAML::Node& value) {
    RETURN_IF_ERROR(read_list(value));
    std::vector<Measure> chosen;
    for (const std::string& name : *names) {
      const std::optional<Measure> measure = MeasureNamed(name);
      if (measure && std::ranges::count(chosen, *measure) == 0) chosen.push_back(*measure);
    }
    if (chosen.empty() || chosen.size() != names->size()) {
      const std::vector<std::string> known(kFeatureNames.begin(), kFeatureNames.end());
      return absl::InvalidArgumentError("must list one or more of " + absl::StrJoin(known, ", ") + ", each once");
    }
    features = std::move(chosen);
    return absl::OkStatus();
  };
  table.Custom(std::move(entry));
}

}  // namespace

void Declare(SettingsTable& table, TrainOptions& options) {
  table.Integer("seed", options.seed, INT64_MIN, INT64_MAX, "Seeds every random choice in training.");
  std::vector<std::pair<std::string, std::string>> algorithms;
  for (const Algorithm& algorithm : Algorithms()) algorithms.emplace_back(algorithm.name, algorithm.name);
  table.Choice("model.algorithm", options.algorithm, algorithms, "How candidates are fitted.");
  table.Integer("model.k", options.k, 0, 30, "The number of segments. Zero leaves it to the algorithm.");
  table.Choice("model.outcome", options.outcome,
               {{"auto", Outcome::kAuto},
                {"spend", Outcome::kSpend},
                {"visits", Outcome::kVisits},
                {"no-shows", Outcome::kNoShows}},
               "What segments should foresee of the next window. `auto` is spend, or visits if there are no prices.");
  table.Integer("model.history_windows", options.history_windows, 1, 100, "How many windows training looks back on.");
  table.Number("model.noise", options.noise, 0, 1,
               "Gaussian noise added to training features, in standard deviations. The Hybrid-RL paper uses 0.05.");
  table.Flag("model.describe", options.describe,
             "Whether segments get profiles, names, notices and explanations. Studies turn it off for speed.");

  DeclareFeatures(table, options.features);
  table.Choice("model.scaling", options.scaling,
               {{"log", Scaling::kLog}, {"by-skewness", Scaling::kBySkewness}, {"clipped-log", Scaling::kClippedLog}},
               "How model.features are transformed before they are standardised.");
  table.Flag("model.window_local", options.window_local,
             "Whether minibatch-kmeans, kmeans and birch see only what a customer did within one window.");
  table.Integer("model.fit_windows", options.fit_windows, 0, 100,
                "How many of the latest windows those algorithms pool. Zero is one, or all if they are window-local.");
  table.Number("model.birch.threshold", options.birch_threshold, 0, 100,
               "The greatest radius of a BIRCH subcluster. Zero chooses it by silhouette.");
  Declare(table, options.deep);
  Declare(table, options.explanation);
  Declare(table, options.gate);
}

TrainOptions Resolved(TrainOptions options) {
  const bool published = AlgorithmNamed(options.algorithm).published_gate;
  GateOptions& gate = options.gate;
  if (gate.quality == QualityMeasure::kAuto) {
    gate.quality = published ? QualityMeasure::kSilhouette : QualityMeasure::kBlend;
  }
  if (gate.trigger == TriggerMode::kAuto) {
    gate.trigger = gate.quality == QualityMeasure::kSilhouette ? TriggerMode::kDeterioration : TriggerMode::kOff;
  }
  options.window_local = options.window_local && published;
  if (options.fit_windows == 0) options.fit_windows = options.window_local ? options.history_windows : 1;
  return options;
}

}  // namespace segue
