#pragma once

#include <string>
#include <vector>

#include "log/log.h"

// The limits and errors that every implementation of the log shares.
namespace segue {

// A poll stops growing at about this size, counting `kRecordOverhead` for each record.
inline constexpr size_t kPollBytes = 16 << 20;
inline constexpr size_t kRecordOverhead = 64;

// Such as "routed[3]".
std::string NameOf(const Partition& partition);

absl::Status CheckSizes(const std::vector<Message>& messages);
absl::Status CheckPositions(const std::vector<Position>& positions);
absl::Status CheckPartitionCount(const TopicSpec& wanted, int actual);

absl::Status NoSuchTopic(const std::string& name);
absl::Status Fenced();
absl::Status Finished();
// `code` is OutOfRange for a reader and DataLoss for a member.
absl::Status RecordsGone(absl::StatusCode code, const Partition& partition, int64_t offset);

}  // namespace segue
