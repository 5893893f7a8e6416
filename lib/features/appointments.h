#pragma once

#include <span>
#include <vector>

#include "features/fact.h"

namespace segue {

struct Appointment {
  enum Outcome : uint8_t { kUnknown, kAttended, kCancelled, kNoShow };

  uint64_t id = 0;
  int32_t day = 0;
  int32_t lead_minutes = -1;
  int32_t booked_minutes = 0;
  int32_t attended_minutes = 0;
  Outcome outcome = kUnknown;
  Timestamp outcome_time = kNever;
  bool paid = false;  // a purchase fell on its day or carried its id, and is already counted as the visit

  int32_t minutes() const { return attended_minutes > 0 ? attended_minutes : booked_minutes; }
};

// Joins a customer's facts into appointments, by id where both sides have one and by slot day otherwise.
// The result is valid until the thread's next call.
const std::vector<Appointment>& ResolveAppointments(std::span<const Fact> facts, const Calendar& calendar);

}  // namespace segue
