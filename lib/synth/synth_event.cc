#include "synth/synth_event.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <chrono>

namespace segue {
namespace {

// Short text on the stack. Everything written here has a small, known bound.
template <size_t kCapacity>
class Text {
 public:
  template <typename Format, typename... Values>
  Text& Add(const Format& format, const Values&... values) {
    size_ = fmt::format_to(bytes_.data() + size_, format, values...) - bytes_.data();
    return *this;
  }

  // FormatTime's result, several times faster.
  Text& AddTime(Timestamp time) {
    const Timestamp midnight = FloorTo(time, kDay);
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(midnight / kDay))};
    Add(FMT_COMPILE("{}"), static_cast<int>(date.year()));
    AddPair('-', static_cast<unsigned>(date.month())).AddPair('-', static_cast<unsigned>(date.day()));
    const int seconds = (time - midnight) / kSecond;
    return AddPair('T', seconds / 3600)
        .AddPair(':', seconds / 60 % 60)
        .AddPair(':', seconds % 60)
        .Add(FMT_COMPILE("Z"));
  }
  Text& AddMoney(Money amount) {
    return Add(FMT_COMPILE("{}"), amount / kMoneyUnit).AddPair('.', amount % kMoneyUnit / (kMoneyUnit / 100));
  }

  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  Text& AddPair(char before, int digits) {
    bytes_[size_++] = before;
    bytes_[size_++] = '0' + digits / 10;
    bytes_[size_++] = '0' + digits % 10;
    return *this;
  }

  std::array<char, kCapacity> bytes_;
  size_t size_ = 0;
};
using Line = Text<384>;

bool HasAmount(const SynthEvent& event) { return event.kind <= EventKind::kRefund; }

}  // namespace

std::string SynthCustomerId(uint32_t customer) { return std::string(SynthIds({.customer = customer}).customer_id()); }

SynthIds::SynthIds(const SynthEvent& event) {
  // Each id extends the one before, under another letter.
  const std::array<uint32_t, 3> numbers = {event.customer, event.visit, event.step};
  for (size_t i = 0; i < numbers.size(); ++i) {
    size_t size = 1;
    if (i > 0) {
      texts_[i] = texts_[i - 1];
      size = sizes_[i - 1];
      texts_[i][size++] = '-';
    }
    texts_[i][0] = "coe"[i];
    sizes_[i] = fmt::format_to(&texts_[i][size], FMT_COMPILE("{}"), numbers[i]) - texts_[i].data();
  }
}

std::string_view SynthKindName(const SynthEvent& event) {
  constexpr std::string_view kNames[] = {"purchase",   "refund",    "booking",      "confirmation",
                                         "reschedule", "completed", "cancellation", "no_show"};
  return kNames[static_cast<int>(event.kind)];
}

Event ToEvent(const SynthEvent& event, const SynthIds& ids) {
  return {.customer_id = ids.customer_id(),
          .time = event.time,
          .amount = event.amount,
          .order = HashName(ids.order_id()),
          .id = HashName(ids.event_id()),
          .scheduled_at = event.scheduled_at,
          .category = static_cast<uint32_t>(HashName(*event.category)),
          .duration_minutes = event.duration_minutes,
          .kind = event.kind};
}

void AppendCsv(const SynthEvent& event, std::string& out) {
  const SynthIds ids(event);
  Line line;
  line.Add(FMT_COMPILE("{},"), ids.customer_id()).AddTime(event.time);
  line.Add(FMT_COMPILE(",{},{},{},"), SynthKindName(event), ids.order_id(), ids.event_id());
  if (HasAmount(event)) line.AddMoney(event.amount);
  line.Add(FMT_COMPILE(",{},"), *event.category);
  if (event.scheduled_at == kNever) {
    line.Add(FMT_COMPILE(","));
  } else {
    line.AddTime(event.scheduled_at).Add(FMT_COMPILE(",{}"), event.duration_minutes);
  }
  out += line.view();
}

void AppendJson(const SynthEvent& event, std::string& out) {
  const SynthIds ids(event);
  Line line;
  line.Add(FMT_COMPILE(R"({{"customer_id":"{}","time":")"), ids.customer_id()).AddTime(event.time);
  line.Add(FMT_COMPILE(R"(","kind":"{}","order_id":"{}","event_id":"{}","category":"{}")"), SynthKindName(event),
           ids.order_id(), ids.event_id(), *event.category);
  if (HasAmount(event)) line.Add(FMT_COMPILE(R"(,"amount":)")).AddMoney(event.amount);
  if (event.scheduled_at != kNever) {
    line.Add(FMT_COMPILE(R"(,"scheduled_at":")")).AddTime(event.scheduled_at);
    line.Add(FMT_COMPILE(R"(","duration_minutes":{})"), event.duration_minutes);
  }
  out += line.view();
  out += '}';
}

}  // namespace segue
