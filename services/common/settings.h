#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "bandit/options.h"
#include "common/server_options.h"
#include "input/options.h"
#include "log/kafka_log.h"
#include "pipeline/options.h"
#include "train/trainer.h"

namespace segue {

struct Settings {
  PipelineOptions pipeline;
  TrainOptions train;
  InputOptions input;
  ActionOptions actions;
  KafkaOptions kafka;
  ServerOptions server;

  bool on_kafka() const { return !kafka.brokers.empty(); }
};

void Declare(SettingsTable& table, Settings& settings);

// Starts from `defaults`, then applies the file (if one is named), the environment and the assignments in turn.
absl::StatusOr<Settings> LoadSettings(const std::string& file, const std::vector<std::string>& assignments,
                                      Settings defaults = {});

}  // namespace segue
