#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "input/event_file.h"

namespace segue {

// Reads files with the given names and contents.
inline absl::StatusOr<EventFiles> ReadTexts(const std::vector<std::pair<std::string, std::string>>& files,
                                            const InputOptions& options = {}, const Calendar& calendar = Calendar()) {
  const auto folder = std::filesystem::temp_directory_path() / fmt::format("segue-input-{}", getpid());
  std::filesystem::create_directories(folder);
  std::vector<std::string> paths;
  for (const auto& [name, text] : files) std::ofstream(paths.emplace_back(folder / name), std::ios::binary) << text;
  absl::StatusOr<EventFiles> result = ReadEventFiles(paths, options, calendar);
  std::filesystem::remove_all(folder);
  return result;
}

inline absl::StatusOr<EventFiles> ReadText(const std::string& text, const InputOptions& options = {}) {
  return ReadTexts({{"events.csv", text}}, options);
}

// One "customer time kind amount" for each event.
inline std::string Describe(const std::vector<Event>& events) {
  constexpr const char* kKinds[] = {"purchase",  "refund",       "booking", "confirmation", "reschedule",
                                    "completed", "cancellation", "no_show", "erase",        "retract"};
  std::string text;
  for (const Event& event : events) {
    std::string time = FormatTime(event.time);
    if (time.ends_with("T00:00:00Z")) time.resize(10);
    text += fmt::format("{}{} {} {} {}", text.empty() ? "" : "; ", event.customer_id, time,
                        kKinds[static_cast<int>(event.kind)], ToUnits(event.amount));
  }
  return text;
}

inline std::string Describe(const absl::StatusOr<EventFiles>& files) {
  return files.ok() ? Describe(files->events) : "error: " + std::string(files.status().message());
}

}  // namespace segue
