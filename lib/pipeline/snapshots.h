#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <vector>

#include "features/compute.h"
#include "features/snapshot.h"
#include "pipeline/shard.h"
#include "store/stored.h"

// A snapshot's sample is the customers with the lowest hashes, so it does not depend on how they are sharded.
namespace segue {

// One shard's share of the sample for the window from `start` to `end`, in parts that each fit a record.
std::vector<wire::SnapshotPart> SampleShard(const Shard& shard, Timestamp start, AsOf end,
                                            const PipelineOptions& options);

// `parts` are all the shards' parts for one window.
absl::StatusOr<Snapshot> MergeParts(std::span<const wire::SnapshotPart> parts, size_t sample);

}  // namespace segue
