#include "common/settings.h"

#include "base/status.h"

namespace segue {

void Declare(SettingsTable& table, Settings& settings) {
  Declare(table, settings.pipeline);
  Declare(table, settings.train);
  Declare(table, settings.input);
  Declare(table, settings.actions);
  Declare(table, settings.kafka);
  Declare(table, settings.server);
}

absl::StatusOr<Settings> LoadSettings(const std::string& file, const std::vector<std::string>& assignments,
                                      Settings defaults) {
  Settings settings = std::move(defaults);
  SettingsTable table;
  Declare(table, settings);
  if (!file.empty()) RETURN_IF_ERROR(table.LoadFile(file));
  RETURN_IF_ERROR(table.LoadEnvironment());
  for (const std::string& assignment : assignments) RETURN_IF_ERROR(table.Set(assignment));
  RETURN_IF_ERROR(Complete(settings.pipeline));
  RETURN_IF_ERROR(Validate(settings.input));
  RETURN_IF_ERROR(Validate(settings.actions));
  return settings;
}

}  // namespace segue
