#include "store/catch_up.h"

#include <algorithm>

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

absl::Status ReadToEnd(Log& log, const std::vector<Position>& from,
                       absl::FunctionRef<absl::Status(const Batch&)> visit) {
  ASSIGN_OR_RETURN(CatchUp catch_up, CatchUp::ToEnds(log, from));
  if (catch_up.done()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto reader, log.OpenReader(from));
  while (!catch_up.done()) {
    ASSIGN_OR_RETURN(const std::vector<Batch> batches, reader->Poll(100));
    if (batches.empty()) RETURN_IF_ERROR(visit({}));
    for (const Batch& batch : batches) {
      RETURN_IF_ERROR(visit(batch));
      catch_up.Passed(batch.partition, batch.next_offset);
    }
  }
  return absl::OkStatus();
}

}  // namespace segue
