#pragma once

#include <cstdint>
#include <vector>

#include "base/random.h"
#include "synth/habits.h"
#include "synth/synth_event.h"

namespace segue {

struct Visit {
  uint32_t customer;
  uint32_t number;
  Timestamp midnight;  // before it
  const Habits& habits;
  double typical_spend;
};

// Each appends all that follows from one visit, in time order, from its day on.

// An order's lines, and perhaps the refund of one.
void PlaceOrder(const Visit& visit, int max_lines, Random& random, std::vector<SynthEvent>& events);
// A booking, perhaps a new slot, and then a cancellation, a no-show, or attendance with its receipt.
void BookAppointment(const Visit& visit, Random& random, std::vector<SynthEvent>& events);

}  // namespace segue
