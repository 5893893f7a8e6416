#include "log/rules.h"

#include <fmt/core.h>

namespace segue {

std::string NameOf(const Partition& partition) { return fmt::format("{}[{}]", partition.topic, partition.index); }

absl::Status CheckSizes(const std::vector<Message>& messages) {
  constexpr size_t kLimit = kMaxRecordBytes + 50'000;  // room for the key beside a full value
  for (const Message& message : messages) {
    const size_t size = message.key.size() + (message.value ? message.value->size() : 0);
    if (size <= kLimit) continue;
    return absl::InvalidArgumentError(
        fmt::format("a record for {} has {} bytes; the limit is {}", NameOf(message.to), size, kLimit));
  }
  return absl::OkStatus();
}

absl::Status CheckPositions(const std::vector<Position>& positions) {
  if (positions.empty()) return absl::InvalidArgumentError("a commit needs at least one position");
  for (const Position& position : positions) {
    if (position.offset >= 0 && position.note.size() <= 1024) continue;
    return absl::InvalidArgumentError(fmt::format(
        "the position of {} needs an offset of zero or more and a note of at most 1 KiB", NameOf(position.partition)));
  }
  return absl::OkStatus();
}

absl::Status CheckPartitionCount(const TopicSpec& wanted, int actual) {
  if (!wanted.owned || wanted.partitions == actual) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("topic {} has {} partitions but these settings need {}: go back to the earlier settings, or rebuild "
                  "under a new topic prefix",
                  wanted.name, actual, wanted.partitions));
}

absl::Status NoSuchTopic(const std::string& name) {
  return absl::NotFoundError(fmt::format("the log has no topic or partition {}", name));
}

absl::Status Fenced() { return absl::AbortedError("this worker's partitions have gone to another worker"); }

absl::Status Finished() { return absl::AbortedError("this worker failed earlier and must join its group again"); }

absl::Status RecordsGone(absl::StatusCode code, const Partition& partition, int64_t offset) {
  return {code, fmt::format("offset {} of {} is no longer in the log: records were removed before they were read",
                            offset, NameOf(partition))};
}

}  // namespace segue
