#pragma once

#include <string>
#include <vector>

#include "log/kafka_admin.h"

// Kafka forgets the positions of a group that has been stopped for a week, and everything would then be counted again.
// So each commit also copies its positions to a compacted topic, the group's archive.
namespace segue::kafka {

// The text that is stored beside an offset. In this file a Position's note is an encoded stamp.
struct Stamp {
  int64_t era = 0;  // rises each time Kafka has forgotten the group
  std::string writer;
  std::string note;

  std::string Encode() const;
  // An operator who moves a group's offsets leaves an empty stamp.
  static Stamp Decode(const std::string& text);
};

class Archive {
 public:
  // Both must outlive it.
  Archive(const Cluster& cluster, const Admin& admin, const std::string& group)
      : cluster_(cluster), admin_(admin), partition_{group + ".positions"} {}

  absl::Status Create() const;
  Message CopyOf(const Position& position) const;
  // Copies from the oldest open transaction onwards, committed or not. `reader` is any read_committed client.
  absl::StatusOr<std::vector<Position>> Unsettled(const Client& reader, int timeout) const;

  // Fills in those of `committed` that Kafka has forgotten, given all that it `remembers` of the group, and returns the
  // present era. A position that went missing in this era went with its topic, whose successor is read from the start.
  absl::StatusOr<int64_t> Recall(const std::vector<Position>& remembers, std::vector<Position>& committed) const;

 private:
  absl::StatusOr<std::map<std::string, Position>> Read() const;

  const Cluster& cluster_;
  const Admin& admin_;
  const Partition partition_;
};

}  // namespace segue::kafka
