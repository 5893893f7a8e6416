#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/event.h"
#include "input/mapping.h"

// The words that exports use for Segue's fields and kinds.
namespace segue::input {

std::optional<EventKind> KindNamed(std::string_view word);

struct ColumnMeaning {
  Field field;
  bool weak;  // taken only when no column has a more usual name for the field
};

// `folded` is the Folded name of a column.
std::optional<ColumnMeaning> MeaningOf(const std::string& folded);

// Whether a column that has no known meaning may hold money.
bool HintsAtMoney(std::string_view folded);

// Whether an id, such as WALK_IN or 0, is likely to stand for many customers.
bool IsPlaceholderName(std::string_view id);

}  // namespace segue::input
