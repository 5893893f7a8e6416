#include "store/catch_up.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/status.h"

namespace segue {

absl::StatusOr<CatchUp> CatchUp::ToEnds(Log& log, const std::vector<Position>& from) {
  CatchUp catch_up;
  std::map<std::string, std::vector<OffsetRange>> topics;
  for (const auto& [partition, offset, note] : from) {
    if (!topics.contains(partition.topic)) {
      ASSIGN_OR_RETURN(topics[partition.topic], log.Offsets(partition.topic));
    }
    const std::vector<OffsetRange>& ranges = topics[partition.topic];
    if (partition.index >= ranges.size()) return absl::UnavailableError(partition.topic + " lacks a partition");
    const OffsetRange range = ranges[partition.index];
    if (std::max(offset, range.start) < range.end) catch_up.ends_[partition] = range.end;
  }
  return catch_up;
}

void CatchUp::Passed(const Partition& partition, int64_t next_offset) {
  const auto end = ends_.find(partition);
  if (end != ends_.end() && next_offset >= end->second) ends_.erase(end);
}

absl::Status CatchUp::VisitSideBySide(const std::vector<Batch>& batches,
                                      absl::FunctionRef<absl::Status(const Batch&)> visit) {
  constexpr size_t kBytesWorthThreads = 1 << 20;
  size_t bytes = 0;
  for (const Batch& batch : batches) {
    for (const Record& record : batch.records) bytes += record.value.size();
  }
  const size_t hands = bytes < kBytesWorthThreads ? 1 : ThreadCount();
  const auto job = [&](size_t hand) {
    for (const Batch& batch : batches) {
      if (batch.partition.index % hands == hand) RETURN_IF_ERROR(visit(batch));
    }
    return absl::OkStatus();
  };
  if (hands == 1) return job(0);
  if (!crew_) crew_ = std::make_unique<Crew>(hands);
  return crew_->Round(job);
}

absl::Status ReadToEnd(Log& log, const std::vector<Position>& from, absl::FunctionRef<absl::Status(const Batch&)> visit,
                       bool side_by_side) {
  ASSIGN_OR_RETURN(CatchUp catch_up, CatchUp::ToEnds(log, from));
  if (catch_up.done()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto reader, log.OpenReader(from));
  while (!catch_up.done()) {
    ASSIGN_OR_RETURN(const std::vector<Batch> batches, reader->Poll(100));
    if (batches.empty()) RETURN_IF_ERROR(visit({}));
    if (side_by_side) RETURN_IF_ERROR(catch_up.VisitSideBySide(batches, visit));
    for (const Batch& batch : batches) {
      if (!side_by_side) RETURN_IF_ERROR(visit(batch));
      catch_up.Passed(batch.partition, batch.next_offset);
    }
  }
  return absl::OkStatus();
}

}  // namespace segue
