#include "features/compute.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <vector>

#include "features/appointments.h"
#include "features/sightings.h"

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

constexpr auto kNoTotals = [] {
  std::array<int64_t, kCountTotals> totals{};
  totals[kFirstVisit] = kLatestTime;
  totals[kLastVisit] = totals[kLastPurchase] = kNever;
  return totals;
}();

// What happened from `start` on.
struct Recent {
  explicit Recent(Timestamp start) : start(start) {}

  Timestamp start;
  int64_t orders = 0;
  int64_t visits = 0;
  __int128_t purchased = 0;
  __int128_t refunded = 0;
};

// What some facts come to, as seen from one time.
struct Tally {
  // With a constructor, GCC does not first clear the whole, which took a third of a tally's time.
  Tally(Timestamp now, Timestamp span_start)
      : recent{Recent(now - 30 * kDay + 1), Recent(now - 90 * kDay + 1), Recent(span_start)} {}

  void AddVisits(int64_t count, Timestamp first, Timestamp last) {
    totals[kVisits] += count;
    totals[kFirstVisit] = std::min(totals[kFirstVisit], first);
    totals[kLastVisit] = std::max(totals[kLastVisit], last);
  }

  void AddAppointment(const Appointment& appointment) {
    ++totals[kAppointments];
    totals[kMinutes] += appointment.minutes();
    totals[kWithMinutes] += appointment.minutes() > 0;
    totals[kLeadMinutes] += std::max(appointment.lead_minutes, 0);
    totals[kWithLead] += appointment.lead_minutes >= 0;
    if (appointment.outcome == Appointment::kUnknown) return;
    const Timestamp time = appointment.outcome_time;
    ++totals[kAppointments + int{appointment.outcome}];
    outcomes_in_span[appointment.outcome] += time >= span().start;
    if (appointment.outcome != Appointment::kAttended || appointment.paid) return;
    AddVisits(1, time, time);
    for (Recent& since : recent) since.visits += time >= since.start;
  }

  const Recent& span() const { return recent[2]; }

  std::array<int64_t, kCountTotals> totals;
  __int128_t purchased;
  __int128_t refunded;
  int64_t categories;
  Recent recent[3];  // 30 days, 90 days, and the caller's span
  int64_t outcomes_in_span[4] = {};
};

// Reads a ledger from its start, once however many tallies are taken on the way. A thread may use one at a time.
class Walk {
 public:
  Walk(std::span<const Fact> facts, const Calendar& calendar)
      : facts_(facts), calendar_(calendar), sightings_(2 * facts.size()) {
    thread_local std::vector<uint8_t> opens_order;
    if (opens_order.size() < facts.size()) opens_order.resize(facts.size());
    opens_order_ = opens_order.data();
  }

  // Of the facts before the cut, which is no earlier than the last call's.
  Tally TallyAt(Timestamp span_start, AsOf as_of) {
    ReadUpTo(as_of.cut);
    Tally tally(as_of.time, span_start);
    tally.totals = folded_;
    tally.purchased = sums_.purchased;
    tally.refunded = sums_.refunded;
    tally.categories = sums_.categories;
    tally.totals[kOrders] += sums_.orders;
    tally.totals[kLastPurchase] = std::max(tally.totals[kLastPurchase], sums_.last_purchase);
    tally.AddVisits(sums_.orders, sums_.first_order, sums_.last_order);
    AddRecent(tally);
    if (!has_appointments_) return tally;
    for (const Appointment& appointment : ResolveAppointments(facts_.first(read_), calendar_)) {
      tally.AddAppointment(appointment);
    }
    return tally;
  }

 private:
  struct Sums {
    __int128_t purchased = 0;
    __int128_t refunded = 0;
    int64_t orders = 0;
    int64_t categories = 0;
    Timestamp first_order = kLatestTime;
    Timestamp last_order = kNever;
    Timestamp last_purchase = kNever;
  };

  void ReadUpTo(Timestamp cut) {
    // Copies, which the compiler can keep in registers.
    Sums sums = sums_;
    const Sightings sightings = sightings_;
    const std::span<const Fact> facts = facts_;
    size_t at = read_;
    for (; at < facts.size() && facts[at].time() < cut; ++at) {
      const Fact fact = facts[at];
      if (fact.kind() == EventKind::kRefund) {
        sums.refunded += fact.value();
        continue;
      }
      if (fact.category() != 0) sums.categories += sightings.IsFirst(uint64_t{1} << 48 | fact.category());
      if (fact.kind() == EventKind::kPurchase) {
        const bool opens = sightings.IsFirst(fact.order());
        opens_order_[at] = opens;
        sums.orders += opens;
        sums.purchased += fact.value();
        sums.last_purchase = fact.time();
        sums.first_order = std::min(sums.first_order, fact.time());
        sums.last_order = opens ? fact.time() : sums.last_order;
      } else if (fact.kind() == Fact::kTotal) {
        if (fact.order() < kCountTotals) folded_[fact.order()] = fact.value();
        if (fact.order() == kPurchased) sums.purchased += fact.value();
        if (fact.order() == kRefunded) sums.refunded += fact.value();
      } else {
        has_appointments_ = true;
      }
    }
    sums_ = sums;
    read_ = at;
  }

  void AddRecent(Tally& tally) const {
    const Timestamp earliest = std::min(tally.recent[1].start, tally.span().start);
    for (size_t at = read_; at-- > 0 && facts_[at].time() >= earliest;) {
      const Fact fact = facts_[at];
      if (fact.kind() == EventKind::kRefund && fact.time() >= tally.span().start)
        tally.recent[2].refunded += fact.value();
      if (fact.kind() != EventKind::kPurchase) continue;
#pragma GCC unroll 3
      for (Recent& since : tally.recent) {
        const int64_t counts = fact.time() >= since.start;
        since.purchased += fact.value() & -counts;
        since.orders += opens_order_[at] & counts;
      }
    }
    for (Recent& since : tally.recent) since.visits = since.orders;
  }

  const std::span<const Fact> facts_;
  const Calendar& calendar_;
  const Sightings sightings_;
  uint8_t* opens_order_;  // for each purchase read
  size_t read_ = 0;
  Sums sums_;
  std::array<int64_t, kCountTotals> folded_ = kNoTotals;
  bool has_appointments_ = false;
};

double Units(__int128_t money) {
  // The narrow conversion is several times faster.
  const auto narrow = static_cast<Money>(money);
  return narrow == money ? ToUnits(narrow) : static_cast<double>(money) / kMoneyUnit;
}

double Ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

// `tally` is of at least one fact.
Features FeaturesFrom(const Tally& tally, const Ledger& ledger, Timestamp now) {
  const auto& totals = tally.totals;
  const Timestamp first = ledger.facts().front().time();
  const Timestamp last = totals[kOrders] > 0 ? totals[kLastPurchase] : std::max(totals[kLastVisit], first);
  const double purchased = Units(tally.purchased);
  const double outcomes = totals[kAttended] + totals[kCancelled] + totals[kNoShows];

  Features features;
  features[kRecencyDays] = Days(now - last);
  features[kFrequency] = totals[kOrders];
  features[kMonetary] = Units(tally.purchased - tally.refunded);
  features[kTenureDays] = Days(now - first);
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
  return features;
}

Activity ActivityFrom(const Tally& tally, Timestamp now) {
  const Recent& span = tally.span();
  const Timestamp last_purchase = tally.totals[kLastPurchase];
  Activity activity;
  activity.recency_days = last_purchase >= span.start ? Days(now - last_purchase) : 0;
  activity.orders = span.orders;
  activity.spend = Units(span.purchased);
  activity.refunds = Units(span.refunded);
  activity.visits = span.visits;
  activity.no_shows = tally.outcomes_in_span[Appointment::kNoShow];
  activity.cancellations = tally.outcomes_in_span[Appointment::kCancelled];
  activity.appointments = tally.outcomes_in_span[Appointment::kAttended] + activity.no_shows + activity.cancellations;
  return activity;
}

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

Features FeaturesOf(const Ledger& ledger, AsOf as_of, const Calendar& calendar) {
  if (ledger.empty() || ledger.facts().front().time() >= as_of.cut) return {};
  return FeaturesFrom(Walk(ledger.facts(), calendar).TallyAt(as_of.cut, as_of), ledger, as_of.time);
}

Activity ActivityOf(const Ledger& ledger, Timestamp start, AsOf as_of, const Calendar& calendar) {
  return ActivityFrom(Walk(ledger.facts(), calendar).TallyAt(start, as_of), as_of.time);
}

SnapshotRow SnapshotRowOf(uint64_t customer, const Ledger& ledger, Timestamp start, AsOf end,
                          const Calendar& calendar) {
  SnapshotRow row{.customer = customer, .returning = ledger.CustomerSince() < start};
  Walk walk(ledger.facts(), calendar);
  if (row.returning) row.before = FeaturesFrom(walk.TallyAt(start, AsOf::Before(start)), ledger, start);
  const Tally tally = walk.TallyAt(start, end);
  row.window = ActivityFrom(tally, end.time).As<float>();
  row.now = FeaturesFrom(tally, ledger, end.time);
  return row;
}

bool FoldIntoTotals(Ledger& ledger, Timestamp horizon, const Calendar& calendar) {
  if (ledger.FactsBefore(horizon).size() <= kCategory) return false;
  const std::span<const Fact> old = ledger.FactsBefore(CleanCut(ledger.facts(), horizon, calendar));
  if (old.empty()) return false;
  const Tally tally = Walk(old, calendar).TallyAt(horizon, AsOf::Before(horizon));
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
  const Sightings categories(old.size());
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
