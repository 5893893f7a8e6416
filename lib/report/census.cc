#include "report/census.h"

#include "pipeline/segment_of.h"
#include "view/chronicle.h"

namespace segue {

Census::Census(const Chronicle& chronicle, Timestamp as_of, const Calendar& calendar)
    : as_of(as_of), calendar(calendar), model(chronicle.current()), earlier_model(chronicle.InForceAt(since())) {
  if (!earlier_model) earlier_model = model;
}

void Census::Follow(const Ledger& ledger) {
  const SegmentId to = SegmentOf(model.get(), ledger, AsOf::Through(as_of), calendar).assignment.segment;
  if (to == kNoSegment) return;
  ++moves[{SegmentOf(earlier_model.get(), ledger, AsOf::Through(since()), calendar).assignment.segment, to}];
}

}  // namespace segue
