#pragma once

#include <string>
#include <string_view>

namespace segue {

// Appends `text` as one CSV field, quoted where needed. Text that a spreadsheet would run as a formula gains a leading
// apostrophe; plain numbers, with or without a sign, stay as they are.
void AppendCsvText(std::string_view text, std::string& out);

// The text of a field without the apostrophe that AppendCsvText may have added.
std::string_view WithoutFormulaGuard(std::string_view field);

}  // namespace segue
