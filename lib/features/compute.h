#pragma once

#include "base/calendar.h"
#include "features/features.h"
#include "features/ledger.h"
#include "features/snapshot.h"

// Features are pure functions of a ledger and a time, and read only earlier facts.
namespace segue {

struct AsOf {
  Timestamp time;  // ages are measured to here
  Timestamp cut;   // facts before this count

  // A window's close, which leaves out events at that very instant.
  static AsOf Before(Timestamp time) { return {time, time}; }
  // The present, which includes the latest event.
  static AsOf Through(Timestamp time) { return {time, time + 1}; }
};

Features FeaturesOf(const Ledger& ledger, AsOf as_of, const Calendar& calendar);

// What the customer did from `start` up to the cut. An order belongs to the span of its first line.
Activity ActivityOf(const Ledger& ledger, Timestamp start, AsOf as_of, const Calendar& calendar);

// The row of a customer whose CustomerSince() lies before the cut, for the window from `start` to `end`.
SnapshotRow SnapshotRowOf(uint64_t customer, const Ledger& ledger, Timestamp start, AsOf end, const Calendar& calendar);

// Replaces facts before `horizon` by totals, where that saves memory, and says whether it did. Features as of 90 days
// past the horizon or later stay exactly the same.
bool FoldIntoTotals(Ledger& ledger, Timestamp horizon, const Calendar& calendar);

}  // namespace segue
