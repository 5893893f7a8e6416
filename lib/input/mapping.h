#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "input/options.h"

namespace segue::input {

enum Field : uint8_t {
  kCustomerId,
  kTime,
  kKind,
  kOrderId,
  kEventId,
  kAmount,
  kQuantity,
  kUnitPrice,
  kCurrency,
  kCategory,
  kScheduledAt,
  kDurationMinutes,
  kOutcome,
  kRevision,
  kFieldCount,
};

inline constexpr std::array<std::string_view, kFieldCount> kFieldNames = {
    "customer_id", "time",     "kind",     "order_id",     "event_id",         "amount",  "quantity",
    "unit_price",  "currency", "category", "scheduled_at", "duration_minutes", "outcome", "revision"};

// What the user said about one field.
struct Rule {
  std::string source;  // a topic, a file name or a pattern
  Field field;
  std::string text;  // COLUMN, DATE+TIME, COLUMN/100, COLUMN[FROM=TO,...], =CONSTANT, or nothing

  bool AppliesTo(const std::string& name) const;
};

// The rules of the settings, then of --map; of two rules for one field, the later wins.
absl::StatusOr<std::vector<Rule>> ParseRules(const InputOptions& options);

using FieldRules = std::array<std::optional<std::string>, kFieldCount>;
FieldRules RulesFor(const std::vector<Rule>& rules, const std::string& name);

// Where one field's values come from.
struct Source {
  int column = -1;
  int time_column = -1;  // the time of day, when `column` holds only the date
  int shift = 0;         // a power of ten to multiply by
  std::string constant;
  std::vector<std::pair<std::string, std::string>> table;  // replacements; "*" stands for any other value
  std::string rule;                                        // as --map takes it

  bool mapped() const { return column >= 0 || !constant.empty(); }
};

// Nothing if the rule names a column that is not there.
std::optional<Source> BindRule(Field field, const std::string& rule, const std::vector<std::string>& columns);

struct Mapping {
  std::array<Source, kFieldCount> sources;
  // Why the amount cannot be told. Only purchases and refunds fail on it.
  absl::Status amount_problem;
};

}  // namespace segue::input
