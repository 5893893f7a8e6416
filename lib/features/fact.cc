#include "features/fact.h"

#include <algorithm>

namespace segue {
namespace {

int64_t SlotValue(const Event& event, const Calendar& calendar) {
  const bool scheduled = event.scheduled_at != kNever;
  const int64_t day = calendar.DayOf(scheduled ? event.scheduled_at : event.time);
  // A slot given as a bare date lies before a booking made that same day.
  const bool leads =
      scheduled && event.kind == EventKind::kBooking && !event.has_only_a_slot() && day >= calendar.DayOf(event.time);
  const int64_t lead = leads ? std::clamp<int64_t>((event.scheduled_at - event.time) / kMinute, 0, 0xFFFFFE) : -1;
  return day << 40 | (lead + 1) << 16 | event.duration_minutes;
}

}  // namespace

EventFacts FactsOf(const Event& event, const Calendar& calendar) {
  EventFacts facts;
  const bool revisable = event.revision > 0;
  if (event.kind <= EventKind::kRefund) {
    facts.push_back(MoneyFactOf(event, calendar));
    if (!IsOnlyMoney(event)) {
      facts.emplace_back(event.time, EventKind::kCompleted, event.order, 0, SlotValue(event, calendar), revisable);
    }
  } else if (event.kind <= EventKind::kNoShow) {
    facts.emplace_back(event.time, event.kind, event.order, event.category, SlotValue(event, calendar), revisable);
    if (event.kind == EventKind::kCompleted && event.amount > 0) {
      Event payment = event;
      payment.kind = EventKind::kPurchase;
      facts.push_back(MoneyFactOf(payment, calendar));
    }
  }
  return facts;
}

}  // namespace segue
