#include "train/sample.h"

#include <algorithm>

namespace segue {

std::span<const SnapshotRow> FirstRows(const Snapshot& snapshot, size_t limit) {
  return std::span(snapshot.rows).first(std::min(limit, snapshot.rows.size()));
}

std::vector<Features> FeaturesNow(const Snapshot& snapshot, size_t limit, bool window_local) {
  std::vector<Features> customers;
  customers.reserve(FirstRows(snapshot, limit).size());
  for (const SnapshotRow& row : FirstRows(snapshot, limit)) {
    customers.push_back(window_local ? WindowFeatures(row.window.As<double>(), Days(snapshot.end - snapshot.start))
                                     : Features(row.now));
  }
  return customers;
}

std::vector<Features> FeaturesBefore(const Snapshot& snapshot, size_t limit) {
  std::vector<Features> customers;
  customers.reserve(FirstRows(snapshot, limit).size());
  for (const SnapshotRow& row : FirstRows(snapshot, limit)) customers.push_back(row.before);
  return customers;
}

std::vector<Features> PooledCustomers(History snapshots, const TrainOptions& options) {
  std::vector<Features> pooled;
  for (const auto& snapshot : snapshots) {
    std::vector<Features> customers = FeaturesNow(*snapshot, kAllRows, options.window_local);
    if (options.window_local) std::erase_if(customers, [](const Features& local) { return local[kFrequency] == 0; });
    if (snapshots.size() == 1) return customers;
    pooled.insert(pooled.end(), customers.begin(), customers.end());
  }
  return pooled;
}

Labels LabelNow(const Segmenter& segmenter, const Snapshot& snapshot, size_t limit) {
  return segmenter.Label(segmenter.Place(FeaturesNow(snapshot, limit, segmenter.local_window() > 0)));
}

Outcome OutcomeFor(const Snapshot& snapshot, Outcome setting) {
  if (setting != Outcome::kAuto) return setting;
  const bool priced = std::ranges::any_of(snapshot.rows, [](const auto& row) { return row.now[kAvgSpending] > 0; });
  return priced ? Outcome::kSpend : Outcome::kVisits;
}

std::string_view OutcomeName(Outcome outcome) {
  return outcome == Outcome::kVisits ? "visits" : outcome == Outcome::kNoShows ? "no-shows" : "spend";
}

}  // namespace segue
