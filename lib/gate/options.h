#pragma once

#include <string_view>

#include "settings/table.h"

namespace segue {

enum class Policy { kReward, kQualityOnly, kPeriodic, kStatic, kAlways, kIncremental };
enum class GateForm { kTemporal, kSameSnapshot };
// kAuto follows the algorithm: the selective-updating paper's algorithms get the paper's gate.
enum class QualityMeasure { kAuto, kSilhouette, kBlend };
enum class TriggerMode { kAuto, kDeterioration, kOff };
enum class CostMeasure { kWork, kTime };

// Declare has each field's meaning.
struct GateOptions {
  Policy policy = Policy::kReward;
  GateForm form = GateForm::kTemporal;
  QualityMeasure quality = QualityMeasure::kAuto;
  int period = 4;
  bool manual_approval = false;

  TriggerMode trigger = TriggerMode::kAuto;
  double trigger_ratio = 0.995;
  double trigger_drop = 0.003;

  // Equations 8 and 9.
  double quality_weight = 0.85;
  double agreement_weight = 0.10;
  double switch_weight = 0.05;
  double switch_cost = 0.005;

  // Equation 12.
  double migration_weight = 0.1;
  double cost_weight = 0.001;
  CostMeasure cost = CostMeasure::kWork;

  // Only under the blend.
  double upheaval_weight = 0.4;
  double noise_margin = 1;
  double calm_margin = 0.7;
  double min_share = 0.01;

  int silhouette_sample = 2000;
  int drift_sample = 1000;
};

void Declare(SettingsTable& table, GateOptions& options);

std::string_view PolicyName(Policy policy);
std::string_view FormName(GateForm form);

}  // namespace segue
