#include "features/appointments.h"

#include <absl/container/flat_hash_map.h>

namespace segue {
namespace {

class Diary {
 public:
  const std::vector<Appointment>& Resolve(std::span<const Fact> facts, const Calendar& calendar) {
    appointments_.clear();
    by_id_.clear();
    by_day_.clear();
    for (const Fact& fact : facts) {
      if (fact.is_appointment()) Record(fact, calendar);
    }
    for (const Fact& fact : facts) {
      if (fact.kind() == EventKind::kPurchase) RecordReceipt(fact, calendar);
    }
    return appointments_;
  }

 private:
  template <typename Key>
  Appointment* Find(const absl::flat_hash_map<Key, size_t>& index, Key key) {
    const auto found = index.find(key);
    return found == index.end() ? nullptr : &appointments_[found->second];
  }

  Appointment* Match(const Fact& fact, const Calendar& calendar) {
    if (Appointment* named = Find(by_id_, fact.order())) return named;
    Appointment* same_day = Find(by_day_, fact.slot().day);
    // A receipt's number is no appointment id, so attendance may still close that day's open booking.
    const auto closes = [&] {
      return fact.kind() == EventKind::kCompleted && same_day->outcome == Appointment::kUnknown;
    };
    if (same_day && (fact.order() == 0 || same_day->id == 0 || closes())) return same_day;
    if (fact.kind() != EventKind::kReschedule || fact.order() != 0 || appointments_.empty()) return nullptr;
    Appointment& latest = appointments_.back();
    return latest.outcome == Appointment::kUnknown && latest.day >= calendar.DayOf(fact.time()) ? &latest : nullptr;
  }

  void Record(const Fact& fact, const Calendar& calendar) {
    const Fact::Slot slot = fact.slot();
    Appointment* appointment = Match(fact, calendar);
    const bool is_new = appointment == nullptr;
    if (is_new) appointment = &appointments_.emplace_back();
    const size_t index = appointment - appointments_.data();
    if (fact.order() != 0) by_id_[appointment->id = fact.order()] = index;
    if (is_new || fact.kind() == EventKind::kBooking || fact.kind() == EventKind::kReschedule) {
      if (Find(by_day_, appointment->day) == appointment) by_day_.erase(appointment->day);
      by_day_[appointment->day = slot.day] = index;
    }
    if (appointment->lead_minutes < 0) appointment->lead_minutes = slot.lead_minutes;

    // Several services on one appointment add up; later notices only repeat the length.
    if (fact.kind() == EventKind::kCompleted) {
      appointment->attended_minutes += slot.duration_minutes;
    } else if (fact.kind() == EventKind::kBooking || appointment->booked_minutes == 0) {
      appointment->booked_minutes += slot.duration_minutes;
    }
    if (fact.kind() == EventKind::kConfirmation || appointment->outcome == Appointment::kAttended) return;
    appointment->outcome = fact.kind() == EventKind::kCompleted      ? Appointment::kAttended
                           : fact.kind() == EventKind::kCancellation ? Appointment::kCancelled
                           : fact.kind() == EventKind::kNoShow       ? Appointment::kNoShow
                                                                     : Appointment::kUnknown;
    appointment->outcome_time = fact.time();
  }

  void RecordReceipt(const Fact& purchase, const Calendar& calendar) {
    const auto day = static_cast<int32_t>(calendar.DayOf(purchase.time()));
    Appointment* appointment = Find(by_id_, purchase.order());
    if (!appointment) appointment = Find(by_day_, day);
    if (!appointment) return;
    appointment->paid = true;
    // A named appointment keeps its stated outcome, and a deposit paid ahead is no attendance.
    const bool open = appointment->outcome == Appointment::kUnknown || appointment->id == 0;
    if (open && appointment->outcome != Appointment::kAttended && day >= appointment->day) {
      appointment->outcome = Appointment::kAttended;
      appointment->outcome_time = purchase.time();
    }
  }

  std::vector<Appointment> appointments_;
  absl::flat_hash_map<uint64_t, size_t> by_id_;
  absl::flat_hash_map<int32_t, size_t> by_day_;
};

}  // namespace

const std::vector<Appointment>& ResolveAppointments(std::span<const Fact> facts, const Calendar& calendar) {
  thread_local Diary diary;
  return diary.Resolve(facts, calendar);
}

}  // namespace segue
