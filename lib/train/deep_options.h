#pragma once

#include <cstdint>

#include "deep/options.h"
#include "settings/table.h"

namespace segue {

// For hybrid-rl, dec and idec. Declare has each field's meaning.
struct DeepOptions {
  int customers = 5000;
  int64_t update_orders = 0;
  int refit_windows = 4;
  HybridOptions hybrid;
};

// Declares model.deep.*.
void Declare(SettingsTable& table, DeepOptions& options);

struct ExplanationOptions {
  int customers = 1500;
  int trees = 20;
  int rule_conditions = 3;
  int map_points = 500;
};

// Declares explain.*.
void Declare(SettingsTable& table, ExplanationOptions& options);

}  // namespace segue
