#include "synth/generator.h"

#include <array>
#include <numeric>
#include <utility>

#include "synth/visits.h"

namespace segue {

Generator::Generator(const SynthOptions& options)
    : options_(options), population_(options), visits_(options.days), pending_(options.days) {
  for (int number = 0; number < options.customers; ++number) {
    Random random = population_.Chance(number, 0);
    Schedule(number, 1, population_.FirstVisit(population_.CustomerNumber(number), random));
  }
}

int Generator::GroupOf(uint32_t customer, Timestamp time) const {
  return population_.GroupOn(population_.CustomerNumber(customer), Days(time - options_.first_day()));
}

void Generator::Schedule(uint32_t customer, uint32_t visit, double day) {
  const auto whole = static_cast<size_t>(day);
  visits_[whole].push_back({customer, visit, static_cast<float>(day - whole)});
}

std::span<const SynthEvent> Generator::NextDay() {
  const std::vector<SynthEvent> earlier = std::move(pending_[today_]);
  events_.assign(earlier.begin(), earlier.end());
  // A visit may lead to another on the same day.
  while (!visits_[today_].empty()) {
    for (const Due& due : std::exchange(visits_[today_], {})) Happen(due);
  }
  SortToday();
  ++today_;
  return events_;
}

void Generator::Happen(const Due& due) {
  const Population::Customer customer = population_.CustomerNumber(due.customer);
  Random random = population_.Chance(due.customer, due.visit);
  const Visit visit{due.customer, due.visit, options_.first_day() + today_ * kDay,
                    population_.habits(population_.GroupOn(customer, today_)),
                    population_.TypicalSpend(customer, today_)};
  if (options_.business == SynthOptions::Business::kShop) {
    PlaceOrder(visit, options_.max_lines, random, events_);
  } else {
    BookAppointment(visit, random, events_);
  }

  // The visit's first event is today, and those on later days are last.
  auto later = events_.end();
  while (later[-1].time >= visit.midnight + kDay) --later;
  for (auto event = later; event != events_.end(); ++event) {
    const int64_t day = (event->time - options_.first_day()) / kDay;
    if (day < options_.days) pending_[day].push_back(*event);
  }
  events_.erase(later, events_.end());

  if (const auto next = population_.NextVisit(customer, today_ + double{due.fraction}, random)) {
    Schedule(due.customer, due.visit + 1, *next);
  }
}

// A radix sort on the second of the day: linear, and stable, so that an order's lines stay together.
void Generator::SortToday() {
  constexpr int kDigitBits = 9;
  const Timestamp midnight = options_.first_day() + today_ * kDay;
  scratch_.resize(events_.size());
  for (const int shift : {0, kDigitBits}) {
    const auto digit = [&](const SynthEvent& event) {
      return static_cast<uint32_t>(event.time - midnight) / kSecond >> shift & ((1 << kDigitBits) - 1);
    };
    std::array<size_t, 1 << kDigitBits> places{};
    for (const SynthEvent& event : events_) ++places[digit(event)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
    for (const SynthEvent& event : events_) scratch_[places[digit(event)]++] = event;
    events_.swap(scratch_);
  }
}

}  // namespace segue
