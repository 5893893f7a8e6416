#include "synth/visits.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace segue {
namespace {

constexpr int kRefundDays = 21;
constexpr double kRescheduleChance = 0.12;

// From 7:00 to 23:00, busiest in the afternoon.
Duration TimeOfDay(Random& random) { return 7 * kHour + (random.Below(8 * 3600) + random.Below(8 * 3600)) * kSecond; }

// A whole second from `from` to before `to`.
Timestamp Between(Timestamp from, Timestamp to, Random& random) {
  return from + random.Below((to - from) / kSecond) * kSecond;
}

// Whole cents, with a longer tail above `typical` than below.
Money Price(double typical, double spread, Random& random) {
  const double price = typical * std::exp(spread * (random.Uniform() - random.Uniform()));
  return (1 + static_cast<Money>(price * 100)) * (kMoneyUnit / 100);
}

// The favourite, or with falling chances one after it.
const std::string_view* Category(const CategoryNames& names, const Habits& habits, Random& random) {
  return &names[(habits.category + std::countr_zero(random())) % kCategoryCount];
}

// A quarter hour from 9:00 to 17:00, some days after `time`. The salon is closed on Sundays.
Timestamp SlotAfter(Timestamp time, double lead_days, Random& random) {
  constexpr Timestamp kFirstSunday = 3 * kDay;
  Timestamp day =
      FloorTo(time, kDay) + (1 + static_cast<int>(lead_days * (random.Uniform() + random.Uniform()))) * kDay;
  if ((day - kFirstSunday) % (7 * kDay) == 0) day += kDay;
  return day + 9 * kHour + random.Below(32) * 15 * kMinute;
}

}  // namespace

void PlaceOrder(const Visit& visit, int max_lines, Random& random, std::vector<SynthEvent>& events) {
  const int lines =
      std::min(max_lines, 1 + static_cast<int>((visit.habits.lines - 1) * 2 * random.Uniform() + random.Uniform()));
  SynthEvent event{.time = visit.midnight + TimeOfDay(random), .customer = visit.customer, .visit = visit.number};
  for (int line = 0; line < lines; ++line, ++event.step) {
    event.amount = Price(visit.typical_spend / lines, 0.7, random);
    event.category = Category(kShopCategories, visit.habits, random);
    events.push_back(event);
  }
  if (random.Uniform() < visit.habits.refunds) {
    event.kind = EventKind::kRefund;
    event.time = visit.midnight + (1 + random.Below(kRefundDays)) * kDay;
    event.time += TimeOfDay(random);
    events.push_back(event);
  }
}

void BookAppointment(const Visit& visit, Random& random, std::vector<SynthEvent>& events) {
  SynthEvent event{.time = visit.midnight + TimeOfDay(random),
                   .category = Category(kSalonCategories, visit.habits, random),
                   .customer = visit.customer,
                   .visit = visit.number,
                   .duration_minutes = static_cast<uint16_t>(visit.habits.minutes + 15 * random.Below(2))};
  const auto add = [&](EventKind kind) {
    event.kind = kind;
    events.push_back(event);
    ++event.step;
  };
  event.scheduled_at = SlotAfter(event.time, visit.habits.lead_days, random);
  add(EventKind::kBooking);
  if (random.Uniform() < kRescheduleChance) {
    event.time = Between(event.time + kMinute, event.scheduled_at, random);
    event.scheduled_at = SlotAfter(event.scheduled_at, 4, random);
    add(EventKind::kReschedule);
  }
  const double outcome = random.Uniform();
  if (outcome < visit.habits.cancellations) {
    event.time = Between(event.time + kMinute, event.scheduled_at, random);
    return add(EventKind::kCancellation);
  }
  event.time = event.scheduled_at + event.duration_minutes * kMinute;
  if (outcome < visit.habits.cancellations + visit.habits.no_shows) return add(EventKind::kNoShow);
  add(EventKind::kCompleted);
  event.amount = Price(visit.typical_spend, 0.3, random);
  event.scheduled_at = kNever;
  event.duration_minutes = 0;
  add(EventKind::kPurchase);
}

}  // namespace segue
