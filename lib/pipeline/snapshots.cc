#include "pipeline/snapshots.h"

#include <algorithm>
#include <cmath>

#include "features/snapshot_row.h"

namespace segue {
namespace {

// The stored order of a row's values, after `returning`.
template <typename Row, typename Visit>
void ForEachValue(Row& row, Visit visit) {
  for (auto& value : row.before) visit(value);
  for (auto& value : row.now) visit(value);
  auto& window = row.window;
  for (auto* value : {&window.recency_days, &window.orders, &window.spend, &window.refunds, &window.visits,
                      &window.appointments, &window.no_shows, &window.cancellations}) {
    visit(*value);
  }
}

constexpr int kValuesInRow = 1 + 2 * kFeatureCount + 8;
constexpr int kRowsInPart = 4000;

// Seven standard deviations above a shard's expected share of the sample.
size_t Quota(const PipelineOptions& options) {
  const double expected = static_cast<double>(options.sample) / options.shards;
  return std::min<size_t>(options.sample, std::ceil(expected + 7 * std::sqrt(expected) + 10));
}

}  // namespace

std::vector<wire::SnapshotPart> SampleShard(const Shard& shard, Timestamp start, AsOf end,
                                            const PipelineOptions& options) {
  const size_t quota = Quota(options);
  std::vector<std::pair<uint64_t, const Shard::Customer*>> lowest;
  uint64_t complete_through = UINT64_MAX;
  const auto keep_quota = [&] {
    if (lowest.size() <= quota) return;
    std::ranges::nth_element(lowest, lowest.begin() + quota - 1);
    lowest.resize(quota);
    complete_through = lowest.back().first;
  };
  int64_t customers = 0;
  for (const Shard::Customer& customer : shard.customers().positions()) {
    if (customer.since >= end.cut) continue;
    ++customers;
    if (customer.sample_hash <= complete_through) lowest.emplace_back(customer.sample_hash, &customer);
    if (lowest.size() == 2 * quota) keep_quota();
  }
  keep_quota();

  std::vector<wire::SnapshotPart> parts(1);
  parts[0].set_customers(customers);
  parts[0].mutable_values()->Reserve(kValuesInRow * std::min<int>(kRowsInPart, lowest.size()));
  for (size_t i = 0; i < lowest.size(); ++i) {
    if (i + 4 < lowest.size()) lowest[i + 4].second->ledger.Prefetch();
    if (parts.back().hashes_size() == kRowsInPart) parts.emplace_back();
    const SnapshotRow row = SnapshotRowOf(lowest[i].first, lowest[i].second->ledger, start, end, options.calendar);
    wire::SnapshotPart& part = parts.back();
    part.add_hashes(row.customer);
    part.add_values(row.returning);
    ForEachValue(row, [&](double value) { part.add_values(static_cast<float>(value)); });
  }
  for (wire::SnapshotPart& part : parts) {
    part.set_start(start);
    part.set_end(end.time);
    part.set_complete_through(complete_through);
  }
  return parts;
}

absl::StatusOr<Snapshot> MergeParts(std::span<const wire::SnapshotPart> parts, size_t sample) {
  if (parts.empty()) return absl::DataLossError("the snapshots topic has lost a window that the manager needs");
  Snapshot snapshot{.start = parts[0].start(), .end = parts[0].end()};
  const uint64_t complete_through =
      std::ranges::min_element(parts, {}, &wire::SnapshotPart::complete_through)->complete_through();
  std::vector<std::pair<uint64_t, const float*>> rows;
  for (const wire::SnapshotPart& part : parts) {
    if (part.values_size() != part.hashes_size() * kValuesInRow) return absl::DataLossError("a snapshot is damaged");
    snapshot.customers += part.customers();
    for (int i = 0; i < part.hashes_size(); ++i) {
      if (part.hashes(i) <= complete_through)
        rows.emplace_back(part.hashes(i), part.values().data() + i * kValuesInRow);
    }
  }
  std::ranges::sort(rows);
  rows.resize(std::min(rows.size(), sample));
  snapshot.rows.reserve(rows.size());
  for (const auto& [hash, first] : rows) {
    const float* values = first;
    SnapshotRow& row = snapshot.rows.emplace_back();
    row.customer = hash;
    row.returning = *values++ != 0;
    ForEachValue(row, [&](double& value) { value = *values++; });
  }
  return snapshot;
}

}  // namespace segue
