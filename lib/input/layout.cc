#include "input/layout.h"

#include <algorithm>

#include "input/csv_scanner.h"
#include "input/recognition.h"

namespace segue::input {
namespace {

constexpr int kMaxTitleLines = 50;
constexpr size_t kMaxHeaderBytes = 1 << 20;

absl::Status NotJsonLines() {
  return absl::InvalidArgumentError(
      "this JSON does not have one object on each line; convert it, as with: jq -c '.[]' FILE for an array, or "
      "jq -c . FILE for indented objects");
}

}  // namespace

absl::StatusOr<Layout> FindLayout(std::string_view text, const FieldRules& rules) {
  const std::string_view start = Trim(text.substr(0, kMaxHeaderBytes));
  if (start.empty()) return absl::InvalidArgumentError("the file is empty");
  if (start.substr(0, 8).find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError("this is not UTF-8 text; name its encoding, as in --encoding utf-16");
  }
  if (start[0] == '[' && Trim(start.substr(1)).starts_with('{')) return NotJsonLines();
  if (start[0] == '{' || start.substr(std::min(start.find('\n'), start.size())).starts_with("\n{\"")) {
    if (start.starts_with("{\n ") || start.starts_with("{\r\n ")) return NotJsonLines();
    return Layout{.is_json_lines = true};
  }

  Layout best;
  std::pair<int, size_t> best_score{-1, 0};
  std::vector<Cell> cells;
  const char* end = text.data() + std::min(text.size(), kMaxHeaderBytes);
  const char* line = text.data();
  for (int number = 0; number <= kMaxTitleLines && line < end; ++number, line = NextLine(line, end)) {
    for (const char separator : {',', ';', '\t', '|'}) {
      CsvScanner scanner(separator, end, kMaxHeaderBytes);
      const char* position = line;
      if (scanner.Next(position, cells) != CsvScanner::Result::kRow) continue;
      Layout layout{.separator = separator, .body = static_cast<size_t>(position - text.data())};
      for (const Cell& cell : cells) layout.columns.emplace_back(Trim(cell.text));
      // Where no name is known, the first row with several fields is the one to show to the user.
      const std::pair score{CountKnownColumns(layout.columns, rules), std::min<size_t>(cells.size(), 3)};
      if (score <= best_score) continue;
      best_score = score;
      best = std::move(layout);
    }
  }
  if (best.columns.empty()) return absl::InvalidArgumentError("found no header row");
  return best;
}

}  // namespace segue::input
