#include "features/compute.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "features/appointments.h"

namespace segue {
namespace {

// The positions are stored, as the `order` of a total fact.
enum Total : uint8_t {
  kOrders,
  kVisits,
  kFirstVisit,
  kLastVisit,
  kLastPurchase,
  kAppointments,
  kAttended,
  kCancelled,
  kNoShows,
  kMinutes,
  kWithMinutes,
  kLeadMinutes,
  kWithLead,
  kCountTotals,
  kPurchased = kCountTotals,  // these two may take several facts
  kRefunded,
  kCategory,  // only carries a category
};

// Tells first sightings of non-zero keys, without allocating once the thread's table has grown.
class Sightings {
 public:
  explicit Sightings(size_t most) {
    thread_local std::vector<uint64_t> table;
    const size_t size = std::bit_ceil(2 * most + 2);
    table.assign(size, 0);
    slots_ = table.data();
    mask_ = size - 1;
  }

  bool IsFirst(uint64_t key) {
    size_t at = (key * 0x9E3779B97F4A7C15 >> 32) & mask_;
    for (; slots_[at] != 0; at = (at + 1) & mask_) {
      if (slots_[at] == key) return false;
    }
    slots_[at] = key;
    return true;
  }

 private:
  uint64_t* slots_;
  size_t mask_;
};

// What happened from `start` on.
struct Recent {
  Timestamp start;
  int64_t orders = 0;
  int64_t visits = 0;
  __int128_t purchased = 0;
};

struct Tally {
  Tally(std::span<const Fact> facts, Timestamp span_start, Timestamp now, const Calendar& calendar)
      : recent{{now - 30 * kDay + 1}, {now - 90 * kDay + 1}, {span_start}} {
    totals[kFirstVisit] = kLatestTime;
    totals[kLastVisit] = totals[kLastPurchase] = kNever;
    Sightings sightings(2 * facts.size());
    bool has_appointments = false;
    for (const Fact& fact : facts) {
      const bool names_service = fact.category() != 0 && fact.kind() != EventKind::kRefund;
      if (names_service) categories += sightings.IsFirst(uint64_t{1} << 48 | fact.category());
      if (fact.kind() == EventKind::kPurchase) {
        AddPurchase(fact, sightings.IsFirst(fact.order()));
      } else if (fact.kind() == EventKind::kRefund) {
        refunded += fact.value();
        if (fact.time() >= span_start) refunded_in_span += fact.value();
      } else if (fact.kind() == Fact::kTotal) {
        AddTotal(fact);
      } else {
        has_appointments = true;
      }
    }
    if (!has_appointments) return;
    for (const Appointment& appointment : ResolveAppointments(facts, calendar)) AddAppointment(appointment);
  }

  void AddVisit(Timestamp time) {
    ++totals[kVisits];
    totals[kFirstVisit] = std::min(totals[kFirstVisit], time);
    totals[kLastVisit] = std::max(totals[kLastVisit], time);
    for (Recent& since : recent) since.visits += time >= since.start;
  }

  void AddPurchase(const Fact& fact, bool opens_order) {
    const Timestamp time = totals[kLastPurchase] = fact.time();
    purchased += fact.value();
    for (Recent& since : recent) since.purchased += time >= since.start ? fact.value() : 0;
    if (!opens_order) return;
    ++totals[kOrders];
    span().orders += time >= span().start;
    AddVisit(time);
  }

  // Totals precede every other fact.
  void AddTotal(const Fact& fact) {
    if (fact.order() < kCountTotals) totals[fact.order()] = fact.value();
    if (fact.order() == kPurchased) purchased += fact.value();
    if (fact.order() == kRefunded) refunded += fact.value();
  }

  void AddAppointment(const Appointment& appointment) {
    ++totals[kAppointments];
    totals[kMinutes] += appointment.minutes();
    totals[kWithMinutes] += appointment.minutes() > 0;
    totals[kLeadMinutes] += std::max(appointment.lead_minutes, 0);
    totals[kWithLead] += appointment.lead_minutes >= 0;
    if (appointment.outcome == Appointment::kUnknown) return;
    ++totals[kAppointments + int{appointment.outcome}];
    outcomes_in_span[appointment.outcome] += appointment.outcome_time >= span().start;
    if (appointment.outcome == Appointment::kAttended && !appointment.paid) AddVisit(appointment.outcome_time);
  }

  Recent& span() { return recent[2]; }

  std::array<int64_t, kCountTotals> totals{};
  __int128_t purchased = 0;
  __int128_t refunded = 0;
  __int128_t refunded_in_span = 0;
  int64_t categories = 0;
  Recent recent[3];  // 30 days, 90 days, and the caller's span
  int64_t outcomes_in_span[4] = {};
};

double Units(__int128_t money) {
  // The narrow conversion is several times faster.
  const auto narrow = static_cast<Money>(money);
  return narrow == money ? ToUnits(narrow) : static_cast<double>(money) / kMoneyUnit;
}

double Ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

// The latest time up to `horizon` that splits no order, appointment or day.
Timestamp CleanCut(std::span<const Fact> facts, Timestamp horizon, const Calendar& calendar) {
  absl::flat_hash_set<uint64_t> later_orders;
  int64_t first_later_day = calendar.DayOf(horizon);
  const auto last_day = [&](const Fact& fact) {
    return std::max<int64_t>(calendar.DayOf(fact.time()), fact.is_appointment() ? fact.slot().day : INT32_MIN);
  };
  size_t kept = facts.size();
  for (size_t i = kept; i-- > 0 && facts[i].kind() != Fact::kTotal;) {
    if (!facts[i].revisable() && last_day(facts[i]) < first_later_day && !later_orders.contains(facts[i].order()))
      continue;
    for (; kept > i; --kept) {
      const Fact& fact = facts[kept - 1];
      if (fact.kind() != EventKind::kRefund && fact.order() != 0) later_orders.insert(fact.order());
      if (fact.is_appointment()) first_later_day = std::min<int64_t>(first_later_day, fact.slot().day);
      first_later_day = std::min(first_later_day, calendar.DayOf(fact.time()));
    }
  }
  return kept == facts.size() ? horizon : std::min(horizon, facts[kept].time());
}

}  // namespace

Features FeaturesOf(const Ledger& ledger, Timestamp start, AsOf as_of, const Calendar& calendar, Activity& activity) {
  const std::span<const Fact> facts = ledger.FactsBefore(as_of.cut);
  activity = {};
  Features features{};
  if (facts.empty()) return features;
  Tally tally(facts, start, as_of.time, calendar);
  const auto& totals = tally.totals;
  const Timestamp first = facts.front().time();
  const Timestamp last = totals[kOrders] > 0 ? totals[kLastPurchase] : std::max(totals[kLastVisit], first);
  const double purchased = Units(tally.purchased);
  const double outcomes = totals[kAttended] + totals[kCancelled] + totals[kNoShows];

  features[kRecencyDays] = Days(as_of.time - last);
  features[kFrequency] = totals[kOrders];
  features[kMonetary] = Units(tally.purchased - tally.refunded);
  features[kTenureDays] = Days(as_of.time - first);
  features[kAvgSpending] = Ratio(purchased, totals[kOrders]);
  features[kFreq30d] = tally.recent[0].visits;
  features[kFreq90d] = tally.recent[1].visits;
  features[kSpend30d] = Units(tally.recent[0].purchased);
  features[kSpend90d] = Units(tally.recent[1].purchased);
  features[kAvgGapDays] = Ratio(Days(totals[kLastVisit] - totals[kFirstVisit]), totals[kVisits] - 1);
  features[kRefundRate] = tally.refunded > tally.purchased ? 1 : Ratio(Units(tally.refunded), purchased);
  features[kUniqueServices] = tally.categories;
  features[kNumAppointments] = totals[kAppointments];
  features[kCancelRate] = Ratio(totals[kCancelled], outcomes);
  features[kNoShowRate] = Ratio(totals[kNoShows], outcomes);
  features[kAvgDuration] = Ratio(totals[kMinutes], totals[kWithMinutes]);
  features[kAvgLeadDays] = Ratio(Days(totals[kLeadMinutes] * kMinute), totals[kWithLead]);

  activity.recency_days = totals[kLastPurchase] >= start ? Days(as_of.time - totals[kLastPurchase]) : 0;
  activity.orders = tally.span().orders;
  activity.spend = Units(tally.span().purchased);
  activity.refunds = Units(tally.refunded_in_span);
  activity.visits = tally.span().visits;
  activity.no_shows = tally.outcomes_in_span[Appointment::kNoShow];
  activity.cancellations = tally.outcomes_in_span[Appointment::kCancelled];
  activity.appointments = tally.outcomes_in_span[Appointment::kAttended] + activity.no_shows + activity.cancellations;
  return features;
}

Features FeaturesOf(const Ledger& ledger, AsOf as_of, const Calendar& calendar) {
  Activity unused;
  return FeaturesOf(ledger, as_of.cut, as_of, calendar, unused);
}

Activity ActivityOf(const Ledger& ledger, Timestamp start, AsOf as_of, const Calendar& calendar) {
  Activity activity;
  FeaturesOf(ledger, start, as_of, calendar, activity);
  return activity;
}

bool FoldIntoTotals(Ledger& ledger, Timestamp horizon, const Calendar& calendar) {
  if (ledger.FactsBefore(horizon).size() <= kCategory) return false;
  const std::span<const Fact> old = ledger.FactsBefore(CleanCut(ledger.facts(), horizon, calendar));
  if (old.empty()) return false;
  const Tally tally(old, horizon, horizon, calendar);
  std::vector<Fact> folded;
  const auto add = [&](uint64_t total, int64_t value, uint32_t category = 0) {
    folded.emplace_back(old.front().time(), Fact::kTotal, total, category, value);
  };
  for (int total = 0; total < kCountTotals; ++total) {
    const bool is_time = total >= kFirstVisit && total <= kLastPurchase;
    if (is_time || tally.totals[total] != 0) add(total, tally.totals[total]);
  }
  for (__int128_t left = tally.purchased; left > 0; left -= kMaxMoney)
    add(kPurchased, std::min<__int128_t>(left, kMaxMoney));
  for (__int128_t left = tally.refunded; left > 0; left -= kMaxMoney)
    add(kRefunded, std::min<__int128_t>(left, kMaxMoney));
  Sightings categories(old.size());
  for (const Fact& fact : old) {
    const bool names_service = fact.category() != 0 && fact.kind() != EventKind::kRefund;
    if (names_service && categories.IsFirst(fact.category())) add(kCategory, 0, fact.category());
  }
  if (folded.size() >= old.size()) return false;
  folded.insert(folded.end(), ledger.facts().begin() + old.size(), ledger.facts().end());
  ledger.Reset(folded.size());
  for (const Fact& fact : folded) ledger.Add(fact);
  return true;
}

}  // namespace segue
