#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/event.h"

namespace segue {

// A generated event, in numbers. Times are whole seconds and amounts whole cents, so text carries them exactly.
struct SynthEvent {
  Timestamp time = 0;
  Timestamp scheduled_at = kNever;
  Money amount = 0;
  const std::string_view* category = nullptr;  // always set, to a constant
  uint32_t customer = 0;                       // from zero
  uint32_t visit = 0;                          // the customer's order or appointment, from 1
  uint16_t duration_minutes = 0;
  uint8_t step = 0;  // tells the events of a visit apart
  EventKind kind = EventKind::kPurchase;

  bool operator==(const SynthEvent&) const = default;
};

std::string SynthCustomerId(uint32_t customer);

// An event's identifiers as text, such as c17, o17-2 and e17-2-0. The views last as long as this object.
class SynthIds {
 public:
  explicit SynthIds(const SynthEvent& event);

  std::string_view customer_id() const { return {texts_[0].data(), sizes_[0]}; }
  std::string_view order_id() const { return {texts_[1].data(), sizes_[1]}; }
  std::string_view event_id() const { return {texts_[2].data(), sizes_[2]}; }

 private:
  std::array<std::array<char, 32>, 3> texts_;
  std::array<size_t, 3> sizes_;
};

std::string_view SynthKindName(const SynthEvent& event);

// What reading the event's text would give. Its customer_id points into `ids`.
Event ToEvent(const SynthEvent& event, const SynthIds& ids);

inline constexpr std::string_view kSynthCsvHeader =
    "customer_id,time,kind,order_id,event_id,amount,category,scheduled_at,duration_minutes";

// Neither adds a line end.
void AppendCsv(const SynthEvent& event, std::string& out);
void AppendJson(const SynthEvent& event, std::string& out);

}  // namespace segue
