#include "scorer/census.h"

namespace segue {

std::map<SegmentId, int64_t> CountSegments(const View& view, const Moment& moment) {
  std::map<SegmentId, int64_t> counts;
  const LedgerView& ledgers = view.ledgers();
  ledgers.ForEach([&](const LedgerView::Customer& customer) { ++counts[ledgers.AnswerFor(customer, moment).segment]; });
  counts.erase(kNoSegment);
  return counts;
}

}  // namespace segue
