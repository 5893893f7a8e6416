#pragma once

#include <vector>

#include "base/event.h"

namespace segue::input {

// A stable sort in linear time.
void SortByTime(std::vector<Event>& events);

// Takes events that are sorted by time and then by file, each with its file's index in Event::occurrence. Sets the
// occurrences, and removes the events that an earlier file has too. Returns how many that was for each file.
std::vector<int64_t> NumberOccurrences(size_t file_count, std::vector<Event>& events);

}  // namespace segue::input
