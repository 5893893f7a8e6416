#include "cli/output.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "base/json.h"

namespace segue {

absl::Status WriteOutputFile(const std::string& folder, const std::string& name,
                             absl::FunctionRef<void(std::ostream&)> write) {
  const std::filesystem::path path = std::filesystem::path(folder) / name;
  const std::string partial = path.string() + ".partial";
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error) {
    std::ofstream file(partial, std::ios::binary);
    if (file) write(file);
    file.close();
    if (!file) error.assign(errno, std::generic_category());
  }
  if (!error) std::filesystem::rename(partial, path, error);
  if (!error) return absl::OkStatus();
  std::remove(partial.c_str());
  return absl::UnavailableError(fmt::format("cannot write {}: {}", path.string(), error.message()));
}

std::string FormatTable(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(rows.front().size());
  std::vector<bool> numeric(widths.size(), true);
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], PrintableText(row[column]).size());
      if (&row != &rows.front() && row[column].find_first_not_of("0123456789.,%-") != std::string::npos)
        numeric[column] = false;
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string cell = PrintableText(row[column]);
      text += numeric[column] ? fmt::format("{:>{}}  ", cell, widths[column])
                              : fmt::format("{:<{}}  ", cell, widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string WithCommas(int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

ProgressLine::~ProgressLine() {
  if (on_screen_) std::cerr << "\r\033[K";
}

void ProgressLine::Update(double share) {
  if (WallTime() < next_) return;
  on_screen_ = isatty(STDERR_FILENO);
  next_ = WallTime() + (on_screen_ ? 200 : 5 * kSecond);
  std::cerr << fmt::format("{}: {:.0f}%{}", doing_, 100 * share, on_screen_ ? '\r' : '\n');
}

}  // namespace segue
