#pragma once

#include <absl/status/status.h>

#include <string>
#include <string_view>

#include "base/event.h"
#include "log/log.h"
#include "pipeline/options.h"

namespace segue {

// A serialised segue.v1.Reject for a record of `from`.
std::string MakeReject(std::string_view reason, const Partition& from, const Record& record, Timestamp wall);

// The same for an event that came packed, which is kept as the JSON of the fields that are not hashed.
std::string MakeReject(std::string_view reason, const Partition& from, int64_t offset, const Event& event,
                       Timestamp wall);

// The short code that starts a reason.
std::string RejectCode(std::string_view reason);

inline bool IsTooFarAhead(const Event& event, Timestamp wall, const ClockOptions& options) {
  return event.time > wall + options.max_future && !event.has_only_a_slot();
}
std::string FutureReason(const Event& event);

}  // namespace segue
