#pragma once

#include "features/compute.h"
#include "features/snapshot.h"

namespace segue {

// The row of a customer whose CustomerSince() lies before the cut, for the window from `start` to `end`.
inline SnapshotRow SnapshotRowOf(uint64_t customer, const Ledger& ledger, Timestamp start, AsOf end,
                                 const Calendar& calendar) {
  SnapshotRow row{.customer = customer, .returning = ledger.CustomerSince() < start};
  if (row.returning) row.before = FeaturesOf(ledger, AsOf::Before(start), calendar);
  row.now = FeaturesOf(ledger, start, end, calendar, row.window);
  return row;
}

}  // namespace segue
