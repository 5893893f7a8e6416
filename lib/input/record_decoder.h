#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/calendar.h"
#include "base/event.h"
#include "input/options.h"

namespace segue {

namespace v1 {
class Event;
}

// Turns stream records into events. Use it from one thread, and reuse it.
//
// Decode appends zero or more events, whose customer ids stay valid until the next call. On an error it appends
// nothing, and the message is the reject's reason: a short stable code, a colon and an explanation.
class RecordDecoder {
 public:
  static absl::StatusOr<RecordDecoder> Create(const InputOptions& options, const Calendar& calendar);

  RecordDecoder(RecordDecoder&&) noexcept;
  RecordDecoder& operator=(RecordDecoder&&) noexcept;
  ~RecordDecoder();

  // `value` is JSON or a serialised v1::Event, with or without Schema Registry's prefix. A tombstone, and an event of
  // an ignored customer, give no event.
  absl::Status Decode(const std::string& topic, std::string_view key, std::string_view value,
                      std::vector<Event>& events);
  absl::Status Decode(const v1::Event& message, std::vector<Event>& events);

  // The currency of the amounts: input.currency, or else the first one that a record named. Records in another one
  // are converted or rejected. Whoever stores the events should store this too, and set it after a restart.
  const std::string& currency() const;
  void set_currency(std::string currency);

 private:
  class Impl;
  explicit RecordDecoder(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace segue
