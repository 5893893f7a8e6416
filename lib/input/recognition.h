#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "input/mapping.h"

namespace segue::input {

// Applies `rules` to a file's columns or a record's paths, and recognises the remaining fields by name. Where two
// columns could fit, the error lists them. Errors follow EventBuilder's conventions.
//
// `table_path` is the file of a table, whose name may tell its kind (no-shows.csv). It is empty for a record, which
// may lack the paths that the rules name.
absl::StatusOr<Mapping> RecogniseColumns(const std::vector<std::string>& columns, const FieldRules& rules,
                                         const std::string& table_path);

// How many of `columns` have a known name or a rule: the header is the row with the most.
int CountKnownColumns(const std::vector<std::string>& columns, const FieldRules& rules);

}  // namespace segue::input
