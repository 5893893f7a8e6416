#include "settings/table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "base/status.h"

namespace segue {
namespace {

template <typename T>
bool StoreIfWithin(T value, T min, T max, T& field) {
  const bool within = value >= min && value <= max;
  if (within) field = value;
  return within;
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])}));
    }
  }
  return row.back();
}

}  // namespace

void SettingsTable::Scalar(Entry entry, const std::function<bool(const std::string&)>& parse) {
  entry.set = [parse, accepts = entry.accepts](const YAML::Node& value) {
    if ((value.IsScalar() || value.IsNull()) && parse(value.Scalar())) return absl::OkStatus();
    const std::string given = value.IsScalar() ? fmt::format(", not \"{}\"", value.Scalar()) : "";
    return absl::InvalidArgumentError(fmt::format("must be {}{}", accepts, given));
  };
  Custom(std::move(entry));
}

void SettingsTable::Integer(const std::string& key, int& field, int min, int max, const std::string& help) {
  Scalar({key, help, fmt::format("an integer from {} to {}", min, max), [&field] { return std::to_string(field); }},
         [&field, min, max](const std::string& text) {
           int value = 0;
           return absl::SimpleAtoi(text, &value) && StoreIfWithin(value, min, max, field);
         });
}

void SettingsTable::Integer(const std::string& key, int64_t& field, int64_t min, int64_t max, const std::string& help) {
  const std::string accepts = max == INT64_MAX ? fmt::format("an integer of at least {}", min)
                                               : fmt::format("an integer from {} to {}", min, max);
  Scalar({key, help, min == INT64_MIN ? "an integer" : accepts, [&field] { return std::to_string(field); }},
         [&field, min, max](const std::string& text) {
           int64_t value = 0;
           return absl::SimpleAtoi(text, &value) && StoreIfWithin(value, min, max, field);
         });
}

void SettingsTable::Number(const std::string& key, double& field, double min, double max, const std::string& help) {
  Scalar({key, help, fmt::format("a number from {} to {}", min, max), [&field] { return fmt::to_string(field); }},
         [&field, min, max](const std::string& text) {
           double value = 0;
           return absl::SimpleAtod(text, &value) && StoreIfWithin(value, min, max, field);
         });
}

void SettingsTable::Span(const std::string& key, Duration& field, Duration min, Duration max, const std::string& help) {
  Scalar({key, help, fmt::format("a duration from {} to {}", FormatDuration(min), FormatDuration(max)),
          [&field] { return FormatDuration(field); }},
         [&field, min, max](const std::string& text) {
           const auto value = ParseDuration(text);
           return value.ok() && StoreIfWithin(*value, min, max, field);
         });
}

void SettingsTable::Flag(const std::string& key, bool& field, const std::string& help) {
  Scalar({key, help, "true or false", [&field] { return fmt::to_string(field); }},
         [&field](const std::string& text) { return absl::SimpleAtob(text, &field); });
}

void SettingsTable::Text(const std::string& key, std::string& field, const std::string& help) {
  Scalar({key, help, "text", [&field] { return field; }}, [&field](const std::string& text) {
    field = text;
    return true;
  });
}

void SettingsTable::Secret(const std::string& key, std::string& field, const std::string& help) {
  Text(key, field, help);
  entries_.back().show = [&field] { return std::string(field.empty() ? "" : "(secret)"); };
}

void SettingsTable::List(const std::string& key, std::vector<std::string>& field, const std::string& help) {
  Custom({key, help, "a list", [&field] { return absl::StrJoin(field, ","); },
          [&field](const YAML::Node& value) {
            if (value.IsMap()) return absl::InvalidArgumentError("must be a list");
            if (value.IsSequence()) {
              field = value.as<std::vector<std::string>>();
            } else {
              field = absl::StrSplit(value.Scalar(), ',', absl::SkipWhitespace());
              for (std::string& item : field) absl::StripAsciiWhitespace(&item);
            }
            return absl::OkStatus();
          }});
}

void SettingsTable::OneOf(const std::string& key, const std::vector<std::string>& names,
                          const std::function<size_t()>& current, const std::function<void(size_t)>& choose,
                          const std::string& help) {
  Scalar({key, help, "one of " + absl::StrJoin(names, ", "), [names, current] { return names[current()]; }},
         [names, choose](const std::string& text) {
           const size_t index = std::ranges::find(names, text) - names.begin();
           if (index < names.size()) choose(index);
           return index < names.size();
         });
}

absl::Status SettingsTable::Assign(const std::string& key, const YAML::Node& value) try {
  const auto exact = std::ranges::find(entries_, key, &Entry::key);
  if (exact != entries_.end()) return WithContext(exact->set(value), "setting " + key);
  for (const Entry& entry : entries_) {
    if (!key.starts_with(entry.key + ".")) continue;
    YAML::Node map;
    map[key.substr(entry.key.size() + 1)] = value;
    return WithContext(entry.set(map), "setting " + entry.key);
  }
  if (value.IsMap()) {
    for (const auto& item : value) {
      RETURN_IF_ERROR(Assign((key.empty() ? "" : key + ".") + item.first.Scalar(), item.second));
    }
    return absl::OkStatus();
  }
  const auto is_below = [&](const Entry& entry) { return key.empty() || entry.key.starts_with(key + "."); };
  if (value.IsNull() && std::ranges::any_of(entries_, is_below)) return absl::OkStatus();
  if (key.empty()) return absl::InvalidArgumentError("settings are lines of the form \"key: value\"");
  const auto nearest = std::ranges::min_element(entries_, {}, [&](const Entry& e) { return EditDistance(key, e.key); });
  const bool close = nearest != entries_.end() && EditDistance(key, nearest->key) <= 3;
  return absl::InvalidArgumentError(fmt::format(
      "unknown setting {}; {}", key, close ? "did you mean " + nearest->key + "?" : "`segue settings` lists them"));
} catch (const YAML::Exception& error) {
  return absl::InvalidArgumentError(fmt::format("setting {}: {}", key, error.msg));
}

absl::Status SettingsTable::LoadFile(const std::string& path) try {
  return WithContext(Assign("", YAML::LoadFile(path)), path);
} catch (const YAML::ParserException& error) {
  return absl::InvalidArgumentError(fmt::format("{}, line {}: {}", path, error.mark.line + 1, error.msg));
} catch (const std::exception&) {
  return absl::NotFoundError("cannot read the settings file " + path);
}

absl::Status SettingsTable::LoadEnvironment() {
  for (const Entry& entry : entries_) {
    const std::string name = "SEGUE_" + absl::AsciiStrToUpper(absl::StrReplaceAll(entry.key, {{".", "_"}}));
    if (const char* value = std::getenv(name.c_str())) RETURN_IF_ERROR(WithContext(Set(entry.key + "=" + value), name));
  }
  return absl::OkStatus();
}

absl::Status SettingsTable::Set(std::string_view assignment) {
  const size_t equals = assignment.find('=');
  const std::string key(assignment.substr(0, equals));
  if (equals == std::string_view::npos) return absl::InvalidArgumentError("expected KEY=VALUE, not " + key);
  const std::string text(assignment.substr(equals + 1));
  // An IPv6 address also starts with a bracket.
  const bool is_yaml = (text.starts_with('[') && text.ends_with(']')) || text.starts_with('{');
  try {
    return Assign(key, is_yaml ? YAML::Load(text) : YAML::Node(text));
  } catch (const YAML::Exception& error) {
    return absl::InvalidArgumentError(fmt::format("setting {}: {}", key, error.msg));
  }
}

}  // namespace segue
