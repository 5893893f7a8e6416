#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "features/snapshot.h"
#include "model/segmenter.h"
#include "train/options.h"

// Reading customers and outcomes out of snapshots.
namespace segue {

// The snapshots of the latest windows that had events, oldest first; never empty.
using History = std::span<const std::shared_ptr<const Snapshot>>;

inline constexpr size_t kAllRows = SIZE_MAX;

// The first `limit` rows: a fair sample.
std::span<const SnapshotRow> FirstRows(const Snapshot& snapshot, size_t limit);

// Each of the first rows' features at the window's end: cumulative, or within the window.
std::vector<Features> FeaturesNow(const Snapshot& snapshot, size_t limit = kAllRows, bool window_local = false);
// Each of the first rows' features at the window's start; zero for those who were not customers yet.
std::vector<Features> FeaturesBefore(const Snapshot& snapshot, size_t limit);
// The customers that the selective-updating paper clusters. If window-local, only those who bought in the window.
std::vector<Features> PooledCustomers(History snapshots, const TrainOptions& options);

// The cluster of each of the first rows at the window's end.
Labels LabelNow(const Segmenter& segmenter, const Snapshot& snapshot, size_t limit = kAllRows);

// Never kAuto.
Outcome OutcomeFor(const Snapshot& snapshot, Outcome setting);
std::string_view OutcomeName(Outcome outcome);
// log(1 + spend), log(1 + visits), or the share of appointments missed. Nothing for a customer who is new in the
// window, or who had no appointment to miss.
inline std::optional<float> OutcomeOf(const SnapshotRow& row, Outcome outcome) {
  if (!row.returning) return std::nullopt;
  if (outcome == Outcome::kNoShows) {
    if (row.window.appointments == 0) return std::nullopt;
    return row.window.no_shows / row.window.appointments;
  }
  return LogOf(1 + Max(Quad{outcome == Outcome::kVisits ? row.window.visits : row.window.spend}, Quad{}))[0];
}

}  // namespace segue
