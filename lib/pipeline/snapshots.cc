#include "pipeline/snapshots.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace segue {
namespace {

constexpr size_t kRowsInPart = 4000;

// Seven standard deviations above a shard's expected share of the sample.
size_t Quota(const PipelineOptions& options) {
  const double expected = static_cast<double>(options.sample) / options.shards;
  return static_cast<size_t>(expected + 7 * std::sqrt(expected) + 30);
}

// Hashes are spread evenly, so dealing them into buckets leaves next to nothing to sort.
template <typename T>
void SortByHash(std::vector<std::pair<uint64_t, T>>& items) {
  if (items.empty()) return;
  const int bits = std::bit_width(std::ranges::max_element(items)->first);
  const int bucket_bits = std::min<int>(bits, std::bit_width(items.size()) + 1);
  std::vector<uint32_t> starts(size_t{1} << bucket_bits);
  for (const auto& item : items) ++starts[item.first >> (bits - bucket_bits)];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  std::vector<std::pair<uint64_t, T>> dealt(items.size());
  for (const auto& item : items) dealt[starts[item.first >> (bits - bucket_bits)]++] = item;
  for (auto item = dealt.begin(); item != dealt.end(); ++item) {
    for (auto at = item; at != dealt.begin() && at->first < at[-1].first; --at) std::iter_swap(at, at - 1);
  }
  items.swap(dealt);
}

}  // namespace

std::vector<wire::SnapshotPart> SampleShard(const Shard& shard, Timestamp start, AsOf end,
                                            const PipelineOptions& options) {
  const size_t quota = Quota(options);
  std::vector<std::pair<uint64_t, const Shard::Customer*>> lowest;
  uint64_t customers = 0;
  for (uint32_t position = 0; position < shard.customers().positions(); ++position) {
    const Shard::Customer& customer = shard.customers()[position];
    if (customer.since >= end.cut) continue;
    // Hashes are spread evenly, so about `quota` of those so far lie this low.
    if (__uint128_t{customer.sample_hash} * ++customers >> 64 < quota)
      lowest.emplace_back(customer.sample_hash, &customer);
  }
  const uint64_t complete_through = customers <= quota ? UINT64_MAX : UINT64_MAX / customers * quota;
  std::erase_if(lowest, [&](const auto& entry) { return entry.first > complete_through; });

  std::vector<wire::SnapshotPart> parts(lowest.size() / kRowsInPart + 1);
  parts[0].set_customers(static_cast<int64_t>(customers));
  for (size_t i = 0; i < lowest.size(); ++i) {
    if (i + 8 < lowest.size()) PrefetchObject(lowest[i + 8].second->ledger);
    if (i + 4 < lowest.size()) lowest[i + 4].second->ledger.Prefetch();
    std::string& rows = *parts[i / kRowsInPart].mutable_rows();
    if (rows.empty()) rows.reserve(std::min(kRowsInPart, lowest.size() - i) * sizeof(SnapshotRow));
    const SnapshotRow row = SnapshotRowOf(lowest[i].first, lowest[i].second->ledger, start, end, options.calendar);
    rows.append(reinterpret_cast<const char*>(&row), sizeof row);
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
  std::vector<std::pair<uint64_t, const char*>> rows;
  for (const wire::SnapshotPart& part : parts) {
    if (part.rows().size() % sizeof(SnapshotRow) != 0) return absl::DataLossError("a snapshot is damaged");
    snapshot.customers += part.customers();
    for (ByteReader bytes(part.rows()); !bytes.done();) {
      const std::string_view row = bytes.Raw(sizeof(SnapshotRow));
      const auto hash = ByteReader(row).Fixed<uint64_t>();
      if (hash <= complete_through) rows.emplace_back(hash, row.data());
    }
  }
  SortByHash(rows);
  rows.resize(std::min(rows.size(), sample));
  snapshot.rows.reserve(rows.size());
  for (const auto& [hash, row] : rows) {
    snapshot.rows.push_back(ByteReader({row, sizeof(SnapshotRow)}).Fixed<SnapshotRow>());
  }
  return snapshot;
}

}  // namespace segue
