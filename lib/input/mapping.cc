#include "input/mapping.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/status.h"
#include "input/currency.h"
#include "input/text.h"
#include "input/vocabulary.h"

namespace segue::input {
namespace {

absl::StatusOr<Field> FieldNamed(std::string_view name) {
  const auto found = std::ranges::find(kFieldNames, Folded(name), Folded);
  if (found != kFieldNames.end()) return static_cast<Field>(found - kFieldNames.begin());
  return absl::InvalidArgumentError(
      fmt::format("cannot map {}: the fields are {}", Quoted(name), fmt::join(kFieldNames, ", ")));
}

int FindColumn(std::string_view name, const std::vector<std::string>& columns) {
  auto found = std::ranges::find(columns, Trim(name));
  if (found == columns.end() && !Folded(name).empty()) found = std::ranges::find(columns, Folded(name), Folded);
  return found == columns.end() ? -1 : static_cast<int>(found - columns.begin());
}

// Moves a final [FROM=TO,...] from `rule` to `source`.
void TakeTable(std::string_view& rule, Source& source) {
  const size_t open = rule.rfind('[');
  if (!rule.ends_with(']') || open == std::string_view::npos || rule.find('=', open) == std::string_view::npos) return;
  const std::string entries(rule.substr(open + 1, rule.size() - open - 2));
  for (const absl::string_view entry : absl::StrSplit(entries, ',')) {
    const std::pair<std::string, std::string> sides = absl::StrSplit(entry, absl::MaxSplits('=', 1));
    source.table.emplace_back(Trim(sides.first), Trim(sides.second));
  }
  std::ranges::stable_partition(source.table, [](const auto& entry) { return entry.first != "*"; });
  rule = rule.substr(0, open);
}

// Moves a final /10, /100, ... from `rule` to `source`.
void TakeDivisor(std::string_view& rule, Source& source) {
  const size_t slash = rule.rfind("/10");
  if (slash == std::string_view::npos || rule.find_first_not_of('0', slash + 2) != std::string_view::npos) return;
  source.shift = -static_cast<int>(rule.size() - slash - 2);
  rule = rule.substr(0, slash);
}

}  // namespace

bool Rule::AppliesTo(const std::string& name) const {
  const std::string file = name.substr(name.rfind('/') + 1);
  const auto matches = [this](const std::string& text) {
    return text == source || fnmatch(source.c_str(), text.c_str(), 0) == 0;
  };
  const size_t extension = std::min({file.rfind(".csv"), file.rfind(".tsv"), file.rfind(".jsonl"), file.rfind(".gz")});
  return matches(name) || matches(file) || matches(file.substr(0, extension)) || file == source + ".gz";
}

absl::StatusOr<std::vector<Rule>> ParseRules(const InputOptions& options) {
  std::vector<Rule> rules;
  const auto general_first = [&rules](size_t start) {
    std::stable_partition(rules.begin() + start, rules.end(), [](const Rule& rule) { return rule.source == "*"; });
  };
  for (const auto& [source, fields] : options.mappings) {
    for (const auto& [name, text] : fields) {
      ASSIGN_OR_RETURN(const Field field, FieldNamed(name));
      rules.push_back({source, field, text});
    }
  }
  general_first(0);
  const size_t from_settings = rules.size();
  for (const std::string& item : options.map) {
    const size_t equals = item.find('=');
    if (equals == std::string::npos) {
      return absl::InvalidArgumentError("--map takes FIELD=COLUMN or FILE:FIELD=COLUMN, not " + Quoted(item));
    }
    const size_t colon = item.rfind(':', equals);
    const size_t start = colon == std::string::npos ? 0 : colon + 1;
    ASSIGN_OR_RETURN(const Field field, FieldNamed(item.substr(start, equals - start)));
    rules.push_back({start == 0 ? "*" : item.substr(0, colon), field, item.substr(equals + 1)});
  }
  general_first(from_settings);
  return rules;
}

FieldRules RulesFor(const std::vector<Rule>& rules, const std::string& name) {
  FieldRules chosen;
  for (const Rule& rule : rules) {
    if (rule.AppliesTo(name)) chosen[rule.field] = rule.text;
  }
  return chosen;
}

std::optional<Source> BindRule(Field field, const std::string& rule, const std::vector<std::string>& columns) {
  Source source{.rule = rule};
  std::string_view text = Trim(rule);
  if (text.empty()) return source;
  if (ConsumePrefix(text, "=")) {
    source.constant = text;
    return source;
  }
  if (std::ranges::find(columns, text) == columns.end()) {
    TakeTable(text, source);
    TakeDivisor(text, source);
    if (const size_t plus = text.find('+');
        plus != std::string_view::npos && (field == kTime || field == kScheduledAt)) {
      source.time_column = FindColumn(text.substr(plus + 1), columns);
      if (source.time_column < 0) return std::nullopt;
      text = text.substr(0, plus);
    }
  }
  source.column = FindColumn(text, columns);
  if (source.column >= 0) return source;
  // A kind or a currency needs no equals sign to be taken for a constant.
  const bool constant = field == kCurrency ? LeadingCurrency(rule) == rule : field == kKind && KindNamed(rule);
  if (constant) return Source{.constant = rule, .rule = "=" + rule};
  return std::nullopt;
}

}  // namespace segue::input
