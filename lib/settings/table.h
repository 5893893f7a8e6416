#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"

namespace YAML {
class Node;
}

namespace segue {

// Declares each setting once, with its limits and help, for YAML files, `--set`, the environment and the docs.
// A component lists its options in a function `Declare(SettingsTable&, Options&)`; a field's current value is the
// default. The fields must outlive the table.
class SettingsTable {
 public:
  struct Entry {
    std::string key;
    std::string help;
    std::string accepts;  // the rule, as the end of "must be ..."
    std::function<std::string()> show;
    std::function<absl::Status(const YAML::Node&)> set;
  };

  void Integer(const std::string& key, int& field, int min, int max, const std::string& help);
  void Integer(const std::string& key, int64_t& field, int64_t min, int64_t max, const std::string& help);
  void Number(const std::string& key, double& field, double min, double max, const std::string& help);
  void Span(const std::string& key, Duration& field, Duration min, Duration max, const std::string& help);
  void Flag(const std::string& key, bool& field, const std::string& help);
  void Text(const std::string& key, std::string& field, const std::string& help);
  // Text that is never shown, not even in an error.
  void Secret(const std::string& key, std::string& field, const std::string& help);
  // A YAML list, or items separated by commas.
  void List(const std::string& key, std::vector<std::string>& field, const std::string& help);
  // A setting with a shape of its own, such as a map. `KEY.NAME=VALUE` reaches `set` as the map {NAME: VALUE}.
  // `set` may throw YAML::Exception.
  void Custom(Entry entry) { entries_.push_back(std::move(entry)); }

  template <typename Enum>
  void Choice(const std::string& key, Enum& field, const std::vector<std::pair<std::string, Enum>>& choices,
              const std::string& help) {
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const auto& choice : choices) names.push_back(choice.first);
    const auto current = [&field, choices] {
      size_t index = 0;
      while (index + 1 < choices.size() && choices[index].second != field) ++index;
      return index;
    };
    OneOf(key, names, current, [&field, choices](size_t index) { field = choices[index].second; }, help);
  }

  absl::Status LoadFile(const std::string& path);
  // Reads SEGUE_<KEY>, with the key in capitals and its dots as underscores.
  absl::Status LoadEnvironment();
  // Applies "KEY=VALUE". A value that starts with a bracket or a brace is YAML.
  absl::Status Set(std::string_view assignment);

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  // `parse` says whether it took the text.
  void Scalar(Entry entry, const std::function<bool(const std::string&)>& parse);
  void OneOf(const std::string& key, const std::vector<std::string>& names, const std::function<size_t()>& current,
             const std::function<void(size_t)>& choose, const std::string& help);
  absl::Status Assign(const std::string& key, const YAML::Node& value);

  std::vector<Entry> entries_;
};

}  // namespace segue
