#pragma once

#include <absl/status/statusor.h>

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

// The transactional log through which the services talk. Readers see committed records only, in order within a
// partition. Offsets start at zero and may have gaps.
namespace segue {

// Keys and values of Segue's own topics stay below this, which fits a broker's default limit.
inline constexpr size_t kMaxRecordBytes = 900'000;

struct Partition {
  std::string topic;
  int index = 0;

  auto operator<=>(const Partition&) const = default;
};

struct TopicSpec {
  std::string name;
  int partitions = 1;
  bool compacted = false;  // keeps at least the last record of each key
  Duration retention = 0;  // zero keeps records until they are trimmed or compacted
  bool owned = true;       // false for a user's topic, whose existing settings are theirs to choose
};

struct Message {
  Partition to;
  std::string key;
  std::optional<std::string> value;  // none is a tombstone
};

struct Record {
  int64_t offset = 0;
  std::string_view key;
  std::string_view value;
  bool tombstone = false;
};

// Consecutive records of one partition, for which a poll gives at most one. It may hold none, when the reader only
// stepped over a gap.
struct Batch {
  Partition partition;
  std::vector<Record> records;
  int64_t next_offset = 0;  // everything before it has been delivered; reaches the partition's end once caught up
  std::shared_ptr<const void> storage;  // keeps the records' bytes alive
};

// Wherever the partition starts now.
inline constexpr int64_t kLogStart = -1;

struct Position {
  Partition partition;
  int64_t offset = kLogStart;  // the next record to read
  std::string note;            // up to 1 KiB, stored with a group's committed offset
};

struct OffsetRange {
  int64_t start = 0;
  int64_t end = 0;  // the true end, past any open transaction
};

// Follows fixed partitions. One thread at a time.
class Reader {
 public:
  virtual ~Reader() = default;
  // Returns as soon as there is anything, or empty after `timeout`. OutOfRange when records were removed before they
  // were read. An outage is not an error.
  virtual absl::StatusOr<std::vector<Batch>> Poll(Duration timeout) = 0;
};

// Appends outside transactions. Thread-safe; concurrent calls share the cost of making records durable.
class Writer {
 public:
  virtual ~Writer() = default;
  // Returns each message's offset once all are durable. After an error any of them may have been written, or none.
  virtual absl::StatusOr<std::vector<int64_t>> Append(std::vector<Message> messages, Duration timeout) = 0;
};

// One worker of a group that shares the partitions of some topics. One thread at a time.
// After any error the member is finished and its last commit's outcome is unknown: destroy it, join again and restore
// state from the log.
class Member {
 public:
  struct Polled {
    // Handle these in this order. A partition that stays through a rebalance, with no other owner in between, is in
    // neither list and continues where it was.
    std::vector<Partition> revoked;
    std::vector<Position> assigned;  // with the group's committed offset and note, if any
    std::vector<Batch> batches;      // only of partitions held now
  };

  virtual ~Member() = default;
  // Returns as soon as there is anything, or empty after `timeout`; a backlog comes in large polls of bounded size.
  // DataLoss when a committed offset has fallen out of the log.
  virtual absl::StatusOr<Polled> Poll(Duration timeout) = 0;
  // Atomically appends `messages` and stores `positions`, unless the member has lost its partitions since its last
  // poll. `positions` is never empty: it is what fences a stale member. Returns each message's offset.
  virtual absl::StatusOr<std::vector<int64_t>> Commit(std::vector<Message> messages,
                                                      const std::vector<Position>& positions) = 0;
};

// Thread-safe. Must outlive its readers, writers and members.
class Log {
 public:
  virtual ~Log() = default;

  // Creates missing topics. FailedPrecondition when an owned one exists with other partitions, or with settings that
  // would lose records. Unavailable when the log cannot be reached.
  virtual absl::Status EnsureTopics(const std::vector<TopicSpec>& topics) = 0;
  // One range for each partition.
  virtual absl::StatusOr<std::vector<OffsetRange>> Offsets(const std::string& topic) = 0;
  // Lets go of the records before `offset`.
  virtual absl::Status Trim(const Partition& partition, int64_t offset) = 0;

  virtual absl::StatusOr<std::unique_ptr<Reader>> OpenReader(const std::vector<Position>& from) = 0;
  virtual absl::StatusOr<std::unique_ptr<Writer>> OpenWriter() = 0;
  virtual absl::StatusOr<std::unique_ptr<Member>> Join(const std::string& group,
                                                       const std::vector<std::string>& topics) = 0;

  // For shutdown: calls that wait on an unreachable log, now or later, soon return Cancelled.
  virtual void Interrupt() = 0;
};

}  // namespace segue
