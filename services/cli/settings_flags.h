#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/command.h"
#include "common/settings.h"

namespace segue {

// --config and --set, and any options that are short for a setting.
class SettingsFlags {
 public:
  void Declare(Flags& flags) {
    flags.Add("--config FILE.yaml", file_, "Settings; `segue settings` lists them");
    flags.Add("--set KEY=VALUE", assignments_, "Overrides a setting; may be repeated");
  }
  void Alias(Flags& flags, const std::string& name, const std::string& key, const std::string& help) {
    flags.Add(name, aliases_[key], help);
  }

  // `extra` assignments come last.
  absl::StatusOr<Settings> Load(Settings defaults = {}, const std::vector<std::string>& extra = {}) const {
    std::vector<std::string> assignments = assignments_;
    for (const auto& [key, value] : aliases_) {
      if (!value.empty()) assignments.push_back(key + "=" + value);
    }
    assignments.insert(assignments.end(), extra.begin(), extra.end());
    return LoadSettings(file_, assignments, std::move(defaults));
  }

 private:
  std::string file_;
  std::vector<std::string> assignments_;
  std::map<std::string, std::string> aliases_;
};

}  // namespace segue
