#include "input/event_order.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "base/pages.h"
#include "base/parallel.h"

namespace segue::input {
namespace {

constexpr size_t kMinEventsPerThread = 50'000;
constexpr uint32_t kRepeated = UINT32_MAX;

struct SortKey {
  uint64_t time;  // since the earliest
  size_t index;
};

void RadixSort(uint64_t max_time, std::vector<SortKey>& keys) {
  const int bits = static_cast<int>(std::bit_width(max_time));
  const int passes = (bits + 11) / 12;
  const int digit_bits = (bits + passes - 1) / passes;
  std::vector<SortKey> sorted;
  sorted.reserve(keys.size());
  PreferHugePages(sorted);
  sorted.resize(keys.size());
  std::vector<size_t> starts(size_t{1} << digit_bits);
  for (int shift = 0; shift < bits; shift += digit_bits) {
    const auto digit = [shift, mask = starts.size() - 1](const SortKey& key) { return key.time >> shift & mask; };
    std::ranges::fill(starts, 0);
    for (const SortKey& key : keys) ++starts[digit(key)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), size_t{0});
    for (const SortKey& key : keys) sorted[starts[digit(key)]++] = key;
    keys.swap(sorted);
  }
}

std::vector<Event> Sorted(std::span<const Event> events) {
  std::vector<SortKey> keys;
  keys.reserve(events.size());
  PreferHugePages(keys);
  uint64_t earliest = UINT64_MAX;
  uint64_t latest = 0;
  for (const Event& event : events) {
    keys.push_back({static_cast<uint64_t>(event.time - kEarliestTime), keys.size()});
    earliest = std::min(earliest, keys.back().time);
    latest = std::max(latest, keys.back().time);
  }
  for (SortKey& key : keys) key.time -= earliest;
  RadixSort(latest - earliest, keys);
  std::vector<Event> sorted;
  sorted.reserve(events.size());
  PreferHugePages(sorted);
  for (size_t i = 0; i < keys.size(); ++i) {
    const Event* soon = &events[keys[std::min(i + 16, keys.size() - 1)].index];
    __builtin_prefetch(soon);
    __builtin_prefetch(&soon->kind);
    sorted.push_back(events[keys[i].index]);
  }
  return sorted;
}

// Exports that follow one another are out of order only where they overlap.
std::span<Event> UnsortedPart(std::span<Event> events) {
  const auto first = std::ranges::is_sorted_until(events, {}, &Event::time);
  if (first == events.end()) return {};
  const auto last = std::ranges::is_sorted_until(events.rbegin(), events.rend(), std::greater(), &Event::time).base();
  const auto [earliest, latest] = std::ranges::minmax_element(first - 1, last + 1, {}, &Event::time);
  return {std::ranges::upper_bound(events.begin(), first, earliest->time, {}, &Event::time),
          std::ranges::lower_bound(last, events.end(), latest->time, {}, &Event::time)};
}

// How often one row has been seen.
struct Tally {
  uint64_t row = 0;
  uint32_t file = 0;
  uint32_t in_file = 0;
  uint32_t in_earlier_files = 0;  // the most that any of them had
};

// True of most moments, and far cheaper to tell than to hash their rows.
bool PlainlyDistinct(std::span<const Event> moment) {
  constexpr size_t kMostCompared = 8;
  for (size_t i = 1; i < moment.size(); ++i) {
    if (i == kMostCompared || std::ranges::count(moment.first(i), moment[i].amount, &Event::amount) > 0) return false;
  }
  return true;
}

// Equal rows have equal times, so only the events of one moment need comparing.
void NumberMoment(std::span<Event> moment, std::vector<Tally>& table, std::vector<int64_t>& repeated) {
  table.assign(std::bit_ceil(2 * moment.size()), {});
  for (Event& event : moment) {
    const uint64_t row = StableHash(event.customer_id, ContentHash(event) ^ event.id ^ event.revision) | 1;
    size_t slot = row >> 1 & (table.size() - 1);
    while (table[slot].row != 0 && table[slot].row != row) slot = (slot + 1) & (table.size() - 1);
    Tally& tally = table[slot];
    const uint32_t file = event.occurrence;
    if (tally.file != file) tally = {.file = file, .in_earlier_files = std::max(tally.in_earlier_files, tally.in_file)};
    tally.row = row;
    event.occurrence = event.id == 0 ? tally.in_file + 1 : 0;
    if (++tally.in_file > tally.in_earlier_files) continue;
    event.occurrence = kRepeated;
    ++repeated[file];
  }
}

}  // namespace

void SortByTime(std::vector<Event>& events) {
  const std::span<Event> unsorted = UnsortedPart(events);
  if (unsorted.empty()) return;
  if (unsorted.size() < events.size() / 2) {
    std::ranges::copy(Sorted(unsorted), unsorted.begin());
  } else {
    events = Sorted(events);
  }
}

std::vector<int64_t> NumberOccurrences(size_t file_count, std::vector<Event>& events) {
  const size_t parts = std::min(ThreadCount(), events.size() / kMinEventsPerThread + 1);
  const auto start_of = [&](size_t part) {
    const size_t index = events.size() * part / parts;
    return index == events.size() ? events.end()
                                  : std::ranges::lower_bound(events, events[index].time, {}, &Event::time);
  };
  std::vector repeated(parts, std::vector<int64_t>(file_count));
  InParallel(parts, [&](size_t part) {
    std::vector<Tally> table;
    for (auto first = start_of(part), end = start_of(part + 1); first != end;) {
      const auto last = std::find_if(first, end, [first](const Event& event) { return event.time != first->time; });
      if (PlainlyDistinct({first, last})) {
        for (Event& event : std::span(first, last)) event.occurrence = event.id == 0;
      } else {
        NumberMoment({first, last}, table, repeated[part]);
      }
      first = last;
    }
  });
  for (size_t part = 1; part < parts; ++part) {
    std::ranges::transform(repeated[0], repeated[part], repeated[0].begin(), std::plus());
  }
  if (std::reduce(repeated[0].begin(), repeated[0].end()) > 0) {
    std::erase_if(events, [](const Event& event) { return event.occurrence == kRepeated; });
  }
  return repeated[0];
}

}  // namespace segue::input
