#include "log/kafka_positions.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/status.h"
#include "log/kafka_consumer.h"
#include "log/rules.h"

namespace segue::kafka {
namespace {

// Leaves the partition out.
Position ParseCopy(const Record& record) {
  Position copy;
  const size_t gap = std::min(record.value.find(' '), record.value.size());
  std::ignore = absl::SimpleAtoi(std::string(record.value.substr(0, gap)), &copy.offset);
  copy.note = record.value.substr(gap);
  return copy;
}

}  // namespace

std::string Stamp::Encode() const { return fmt::format("segue1 {} {} {}", era, writer, absl::Base64Escape(note)); }

Stamp Stamp::Decode(const std::string& text) {
  std::istringstream fields(text);
  std::string format;
  std::string note;
  Stamp stamp;
  if (fields >> format && format == "segue1") fields >> stamp.era >> stamp.writer >> note;
  absl::Base64Unescape(note, &stamp.note);
  return stamp;
}

absl::Status Archive::Create() const { return admin_.EnsureTopics({{.name = partition_.topic, .compacted = true}}); }

Message Archive::CopyOf(const Position& position) const {
  return {partition_, NameOf(position.partition), fmt::format("{} {}", position.offset, position.note)};
}

absl::StatusOr<std::vector<Position>> Archive::Unsettled(const Client& reader, int timeout) const {
  ASSIGN_OR_RETURN(const int64_t end, admin_.EndOf(partition_, timeout));
  ASSIGN_OR_RETURN(const int64_t settled, EndOf(reader, partition_, timeout));
  std::vector<Position> copies;
  if (settled >= end) return copies;
  const Properties properties{{"group.id", partition_.topic + ".readers"}, {"isolation.level", "read_uncommitted"}};
  ASSIGN_OR_RETURN(const auto consumer, Consumer::Open(cluster_, properties, absl::StatusCode::kOutOfRange));
  RETURN_IF_ERROR(consumer->client().LookUp(partition_.topic, timeout).status());
  RETURN_IF_ERROR(consumer->Follow({{partition_, settled}}));
  for (const Deadline deadline(timeout); consumer->cursors().at(partition_) < end;) {
    if (deadline.Passed()) return absl::UnavailableError("cannot read " + partition_.topic);
    ASSIGN_OR_RETURN(const std::vector<Batch> batches, consumer->Poll(deadline.Left(timeout)));
    for (const Batch& batch : batches) std::ranges::transform(batch.records, std::back_inserter(copies), ParseCopy);
  }
  return copies;
}

absl::StatusOr<int64_t> Archive::Recall(const std::vector<Position>& remembers,
                                        std::vector<Position>& committed) const {
  int64_t era = 0;
  for (const Position& position : remembers) era = std::max(era, Stamp::Decode(position.note).era);
  const auto missing = [](const Position& position) { return position.offset == kLogStart; };
  // Nothing has been forgotten before the second era.
  if (era == 1 || (era > 1 && std::ranges::none_of(committed, missing))) return era;

  ASSIGN_OR_RETURN(const auto copies, Read());
  if (era == 0) {
    for (const auto& [name, copy] : copies) era = std::max(era, Stamp::Decode(copy.note).era);
    ++era;
  }
  for (Position& position : committed) {
    const auto copy = copies.find(NameOf(position.partition));
    if (!missing(position) || copy == copies.end() || Stamp::Decode(copy->second.note).era >= era) continue;
    position.offset = copy->second.offset;
    position.note = copy->second.note;
  }
  return era;
}

absl::StatusOr<std::map<std::string, Position>> Archive::Read() const {
  std::map<std::string, Position> copies;
  ASSIGN_OR_RETURN(const std::vector<OffsetRange> ranges, admin_.Offsets(partition_.topic));
  if (ranges[0].start == ranges[0].end) return copies;
  ASSIGN_OR_RETURN(const std::unique_ptr<Reader> reader, OpenReader(cluster_, {{partition_}}));
  for (int64_t next = kLogStart; next < ranges[0].end;) {
    ASSIGN_OR_RETURN(const std::vector<Batch> batches, reader->Poll(cluster_.options.request_timeout));
    if (cluster_.interrupted) return absl::CancelledError("stopping");
    if (batches.empty()) return absl::UnavailableError("cannot read " + partition_.topic);
    for (const Record& record : batches[0].records) copies[std::string(record.key)] = ParseCopy(record);
    next = batches[0].next_offset;
  }
  return copies;
}

}  // namespace segue::kafka
