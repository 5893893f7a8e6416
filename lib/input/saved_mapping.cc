#include "input/saved_mapping.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>

namespace segue {

std::string SavedMapping(const EventFiles& files, const InputOptions& options) {
  YAML::Node root;
  YAML::Node input = root["input"];
  for (const FileReport& report : files.reports) {
    // Next month's export will have another name. A constant, though, is true only of the file that it was given for.
    const auto is_constant = [](const auto& entry) { return entry.second.starts_with('='); };
    const bool for_any_file = files.reports.size() == 1 && std::ranges::none_of(report.mapping, is_constant);
    const std::string source = for_any_file ? "*" : report.path.substr(report.path.rfind('/') + 1);
    for (const auto& [field, rule] : report.mapping) input["mappings"][source][field] = rule;
  }
  InputOptions used = options;
  InputOptions defaults;
  SettingsTable used_table;
  SettingsTable default_table;
  Declare(used_table, used);
  Declare(default_table, defaults);
  for (size_t i = 0; i < used_table.entries().size(); ++i) {
    const SettingsTable::Entry& entry = used_table.entries()[i];
    const std::string name = entry.key.substr(entry.key.find('.') + 1);
    if (name == "mappings" || name == "topics" || entry.show() == default_table.entries()[i].show()) continue;
    input[name] = name == "rates" ? YAML::Node(options.rates) : YAML::Node(entry.show());
  }
  return YAML::Dump(root) + "\n";
}

absl::Status LoadMapping(const std::string& path, InputOptions& options) {
  SettingsTable table;
  Declare(table, options);
  return table.LoadFile(path);
}

}  // namespace segue
