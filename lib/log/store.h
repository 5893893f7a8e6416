#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "log/log.h"

namespace segue {

// Where a local log keeps its data. One thread writes, one tidies and any number read, all at once.
class Store {
 public:
  struct Topic {
    TopicSpec spec;
    std::vector<OffsetRange> ranges;
  };

  struct Contents {
    std::map<std::string, Topic> topics;
    std::map<std::string, std::map<Partition, Position>> positions;  // by group
  };

  struct Change {
    std::vector<TopicSpec> topics;  // new, or with new settings
    std::vector<Message> messages;
    std::vector<int64_t> offsets;  // one for each message
    std::string group;
    std::vector<Position> positions;
    std::vector<Position> starts;  // trims; a start never moves back
  };

  virtual ~Store() = default;

  virtual absl::StatusOr<Contents> Load() = 0;
  // Stores all the changes or none. It may take the messages' keys and values.
  virtual absl::Status Write(std::span<Change* const> changes, Timestamp now) = 0;
  // The first `max_bytes` or so of `range`, with at least one record if it has any. When a trim has
  // overtaken the read, the batch may instead stay at the start of `range`.
  virtual absl::StatusOr<Batch> Read(const Partition& partition, OffsetRange range, size_t max_bytes) = 0;

  // The trims that retention calls for.
  virtual absl::StatusOr<std::vector<Position>> Expired(Timestamp /*now*/) { return std::vector<Position>(); }
  // Compacts, and erases what was trimmed.
  virtual absl::Status Reclaim(Timestamp /*now*/) { return absl::OkStatus(); }
};

}  // namespace segue
