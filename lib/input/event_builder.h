#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/status/status.h>

#include <span>
#include <string>
#include <vector>

#include "base/calendar.h"
#include "base/event.h"
#include "input/mapping.h"
#include "input/text.h"
#include "input/value_reader.h"

namespace segue::input {

// Put in Event::occurrence of a file's event whose time is only that of its slot, which may not have come yet.
inline constexpr uint32_t kTimeIsEstimate = 1U << 31;

// The one field mapper behind files, Kafka and the Ingest RPC. Use it from one thread.
//
// An error's message starts with a stable code and a colon, and its status says how grave it is:
//   kCancelled           left out on purpose, by a setting or a rule
//   kNotFound            the row has no customer
//   kInvalidArgument     the row is unusable
//   kFailedPrecondition  a setting is needed, so a file should not be read without it
class EventBuilder {
 public:
  // What a change-data-capture envelope says about its row.
  struct Change {
    uint64_t id = 0;  // for a row without an event_id
    int64_t revision = 0;
  };

  // With a `style`, rows come from a file, whose doubtful values are read in that style and recorded in it.
  EventBuilder(const InputOptions& options, const Calendar& calendar, FileStyle* style = nullptr);

  // Appends the events of one row, or nothing on an error. Their customer id points into `cells`.
  absl::Status Build(const Mapping& mapping, std::span<const Cell> cells, std::vector<Event>& events,
                     const Change* change = nullptr);

  ValueReader& values() { return values_; }
  int64_t purchases_without_amount = 0;

 private:
  const Cell& Get(Field field);
  const Cell& Rewritten(Field field);
  absl::Status ReadFields(Event& event, const Change* change);
  absl::Status ReadCustomer(Event& event);
  absl::Status ReadNames(Event& event);
  absl::Status ReadKind(Field field, EventKind& kind);
  absl::Status ReadTime(Field field, Timestamp& time);
  absl::Status ReadAmount(Event& event);
  absl::Status Complete(Event& event);
  // Completes the last event, and puts its booking before it.
  absl::Status CompleteAppointment(std::vector<Event>& events);
  Timestamp SlotEnd(const Event& event) const;

  ValueReader values_;
  Calendar days_;
  absl::flat_hash_set<std::string> ignored_;
  bool from_file_;
  absl::Status no_customer_ = absl::NotFoundError("no_customer: the customer id is empty");
  const Mapping* mapping_ = nullptr;
  std::span<const Cell> cells_;
  std::array<Cell, kFieldCount> rewritten_;  // constants, and cells that were trimmed or translated
};

}  // namespace segue::input
