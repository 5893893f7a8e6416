#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "synth/options.h"
#include "synth/population.h"
#include "synth/synth_event.h"

namespace segue {

// A made-up business's history, a day at a time. It keeps twelve bytes for each customer, one day's events, and the
// refunds and appointments still to come. The same options give the same events.
//
//   Generator generator(options);
//   while (!generator.done()) for (const SynthEvent& event : generator.NextDay()) ...
class Generator {
 public:
  explicit Generator(const SynthOptions& options);

  bool done() const { return today_ >= options_.days; }
  // In time order; there may be none. They last until the next call. Not to be called once done.
  std::span<const SynthEvent> NextDay();

  // The planted group, from zero, whose habits the customer has at `time`.
  int GroupOf(uint32_t customer, Timestamp time) const;
  std::string_view GroupName(int group) const { return population_.habits(group).name; }

 private:
  struct Due {
    uint32_t customer;
    uint32_t visit;
    float fraction;  // of the day
  };

  void Schedule(uint32_t customer, uint32_t visit, double day);
  void Happen(const Due& due);
  void SortToday();

  SynthOptions options_;
  Population population_;
  int today_ = 0;
  // By day.
  std::vector<std::vector<Due>> visits_;
  std::vector<std::vector<SynthEvent>> pending_;
  std::vector<SynthEvent> events_;
  std::vector<SynthEvent> scratch_;
};

}  // namespace segue
