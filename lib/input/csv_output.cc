#include "input/csv_output.h"

#include <algorithm>

namespace segue {
namespace {

// Apostrophes in front are passed over, so that text which only looks guarded is guarded too, and reads back whole.
bool NeedsGuard(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  if (text.empty()) return false;
  if (text[0] == '-' || text[0] == '+') return text.find_first_not_of("0123456789.", 1) != std::string_view::npos;
  return text[0] == '=' || text[0] == '@' || text[0] == '\t' || text[0] == '\r';
}

// Spreadsheets in many countries also split at semicolons and tabs.
bool NeedsQuotes(char letter) {
  return letter == ',' || letter == '"' || letter == '\n' || letter == '\r' || letter == ';' || letter == '\t';
}

}  // namespace

void AppendCsvText(std::string_view text, std::string& out) {
  const bool quoted = std::ranges::any_of(text, NeedsQuotes);
  if (quoted) out += '"';
  if (NeedsGuard(text)) out += '\'';
  if (!quoted) {
    out += text;
    return;
  }
  for (const char letter : text) out.append(letter == '"' ? 2 : 1, letter);
  out += '"';
}

std::string_view WithoutFormulaGuard(std::string_view field) {
  return field.starts_with('\'') && NeedsGuard(field) ? field.substr(1) : field;
}

}  // namespace segue
