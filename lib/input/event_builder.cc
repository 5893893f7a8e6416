#include "input/event_builder.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/status.h"
#include "input/identifier.h"
#include "input/vocabulary.h"

namespace segue::input {
namespace {

constexpr int kMoneyDigits = 6;
static_assert(kMoneyUnit == 1'000'000);

// A database's null is no amount, but NaN is a wrong one.
[[gnu::always_inline]] inline bool IsNull(const Cell& cell) {
  return cell.empty() || cell.text == "NULL" || cell.text == "null" || cell.text == "\\N";
}

// A label that was pasted from a web page is the same label.
uint64_t HashLabel(std::string_view label) {
  if (label.find(kNoBreakSpace) == std::string_view::npos) return HashName(label);
  return HashName(absl::StrReplaceAll(std::string(label), {{std::string(kNoBreakSpace), " "}}));
}

constexpr Cell kNoCell;

}  // namespace

EventBuilder::EventBuilder(const InputOptions& options, const Calendar& calendar, FileStyle* style)
    : values_(options, calendar, style),
      days_(Calendar::InZone(kDay, calendar.zone().name()).value_or(Calendar(kDay))),
      ignored_(options.ignore_customers.begin(), options.ignore_customers.end()),
      from_file_(style != nullptr) {}

[[gnu::always_inline]] inline const Cell& EventBuilder::Get(Field field) {
  const Source& source = mapping_->sources[field];
  if (source.column < 0) return source.constant.empty() ? kNoCell : Rewritten(field);
  const Cell& cell = cells_[source.column];
  return IsTrimmed(cell.text) && source.table.empty() ? cell : Rewritten(field);
}

const Cell& EventBuilder::Rewritten(Field field) {
  const Source& source = mapping_->sources[field];
  Cell& cell = rewritten_[field];
  cell = source.column < 0 ? Cell{source.constant} : cells_[source.column];
  cell.text = Trim(cell.text);
  for (const auto& [from, to] : source.table) {
    if (from == "*" || EqualsIgnoringCase(from, cell.text)) return cell = {to};
  }
  return cell;
}

absl::Status EventBuilder::Build(const Mapping& mapping, std::span<const Cell> cells, std::vector<Event>& events,
                                 const Change* change) {
  mapping_ = &mapping;
  cells_ = cells;
  values_.set_from_database(change != nullptr);
  // In place, since copying what has only just been written is slow.
  Event& event = events.emplace_back();
  absl::Status status = ReadFields(event, change);
  if (status.ok()) [[likely]] {
    const bool is_appointment = mapping.sources[kOutcome].mapped() && event.kind < EventKind::kErase;
    status = is_appointment ? CompleteAppointment(events) : Complete(event);
  }
  if (!status.ok()) events.pop_back();
  return status;
}

[[gnu::always_inline]] inline absl::Status EventBuilder::ReadFields(Event& event, const Change* change) {
  RETURN_IF_ERROR(ReadCustomer(event));
  RETURN_IF_ERROR(ReadNames(event));
  if (change) {
    event.revision = change->revision;
    if (event.id == 0) event.id = change->id;
  }
  if (const Cell& cell = Get(kRevision); !cell.empty()) {
    ParsedNumber number;
    RETURN_IF_ERROR(values_.ReadNumber(kRevision, cell, number));
    event.revision = std::max<int64_t>(RoundedProduct(number.value, kOne, 0, INT64_MAX - 1).value_or(0), 0) + 1;
  }
  if (absl::Status kind = ReadKind(kKind, event.kind); !kind.ok()) {
    // A row that changes into one to skip takes back what it said before.
    if (!absl::IsCancelled(kind) || event.revision == 0) return kind;
    event.kind = EventKind::kRetract;
  }
  if (event.revision > 0 ? event.id == 0 : event.kind == EventKind::kRetract) {
    return absl::InvalidArgumentError("bad_change: a row that can change needs a revision, and a key or an event_id");
  }
  if (!ignored_.empty() && event.kind != EventKind::kErase &&
      ignored_.contains(absl::string_view(event.customer_id.data(), event.customer_id.size()))) {
    return absl::CancelledError("ignored_customer: the customer is in input.ignore_customers");
  }
  RETURN_IF_ERROR(ReadTime(kTime, event.time));
  RETURN_IF_ERROR(ReadTime(kScheduledAt, event.scheduled_at));
  if (const Cell& cell = Get(kDurationMinutes); cell.type != Cell::kText || !IsMissing(cell.text)) {
    RETURN_IF_ERROR(values_.ReadMinutes(cell, event.duration_minutes));
  }
  return absl::OkStatus();
}

inline absl::Status EventBuilder::ReadCustomer(Event& event) {
  RETURN_IF_ERROR(ReadIdentifier(kCustomerId, Get(kCustomerId), event.customer_id));
  return event.customer_id.empty() ? no_customer_ : absl::OkStatus();
}

inline absl::Status EventBuilder::ReadNames(Event& event) {
  const auto read = [this](Field field, auto& hash) {
    const Cell& cell = Get(field);
    if (cell.empty()) return absl::OkStatus();
    std::string_view name;
    absl::Status status = ReadIdentifier(field, cell, name);
    hash = static_cast<std::remove_reference_t<decltype(hash)>>(field == kCategory ? HashLabel(name) : HashName(name));
    return status;
  };
  RETURN_IF_ERROR(read(kOrderId, event.order));
  RETURN_IF_ERROR(read(kEventId, event.id));
  return read(kCategory, event.category);
}

inline absl::Status EventBuilder::ReadKind(Field field, EventKind& kind) {
  const std::string_view word = Get(field).text;
  if (word.empty()) return absl::OkStatus();
  if (const std::optional<EventKind> named = KindNamed(word); named && (field == kKind || named < EventKind::kErase)) {
    kind = *named;
    return absl::OkStatus();
  }
  if (word == "skip") return absl::CancelledError("skipped_kind: the mapping leaves out rows of this kind");
  return absl::InvalidArgumentError(
      fmt::format("bad_kind: {0} {1} is not purchase, refund, booking, confirmation, reschedule, completed, "
                  "cancellation, no_show or erase; translate it with a rule such as {0}=COLUMN[{2}=skip], or give "
                  "{0}= alone to ignore the column",
                  kFieldNames[field], Quoted(word), Excerpt(word)));
}

[[gnu::always_inline]] inline absl::Status EventBuilder::ReadTime(Field field, Timestamp& time) {
  const Cell& cell = Get(field);
  time = kNever;
  if (cell.type == Cell::kText && IsMissing(cell.text)) {
    return absl::OkStatus();
  }
  const int column = mapping_->sources[field].time_column;
  return values_.ReadTime(field, cell, column < 0 ? "" : Trim(cells_[column].text), time);
}

absl::Status EventBuilder::ReadAmount(Event& event) {
  if (!mapping_->amount_problem.ok()) return mapping_->amount_problem;
  ParsedNumber quantity{.value = kOne};
  if (const Cell& cell = Get(kQuantity); !IsNull(cell)) RETURN_IF_ERROR(values_.ReadNumber(kQuantity, cell, quantity));
  const Cell& total = Get(kAmount);
  const Field field = IsNull(total) ? kUnitPrice : kAmount;
  const Cell& cell = field == kAmount ? total : Get(kUnitPrice);
  ParsedNumber money;
  if (IsNull(cell)) {
    ++purchases_without_amount;
  } else {
    RETURN_IF_ERROR(values_.ReadNumber(field, cell, money));
  }
  if (quantity.value.digits < 0 || money.value.digits < 0) event.kind = EventKind::kRefund;
  quantity.value.exponent += mapping_->sources[kQuantity].shift;
  const std::optional<Money> amount = RoundedProduct(money.value, field == kAmount ? kOne : quantity.value,
                                                     kMoneyDigits + mapping_->sources[field].shift, kMaxMoney);
  if (!amount) return absl::InvalidArgumentError("bad_amount: the amount is above a million million");
  event.amount = std::abs(*amount);
  std::string_view currency = Get(kCurrency).text;
  if (IsMissing(currency)) currency = money.currency;
  return currency.empty() ? absl::OkStatus() : values_.Convert(currency, event.amount);
}

inline absl::Status EventBuilder::Complete(Event& event) {
  if (event.time == kNever) {
    const bool took_place = event.kind == EventKind::kCompleted || event.kind == EventKind::kNoShow;
    const bool is_sale = event.kind <= EventKind::kRefund;
    if (event.scheduled_at == kNever || !(took_place || is_sale || from_file_)) {
      return absl::InvalidArgumentError("no_time: the time is empty");
    }
    event.time = took_place ? SlotEnd(event) : event.scheduled_at;
    if (!took_place && !is_sale) event.occurrence = kTimeIsEstimate;
  }
  return event.kind <= EventKind::kRefund ? ReadAmount(event) : absl::OkStatus();
}

// One row that tells of both the booking and how it ended.
absl::Status EventBuilder::CompleteAppointment(std::vector<Event>& events) {
  Event& outcome = events.back();
  outcome.kind = EventKind::kBooking;
  const Event booking = outcome;
  RETURN_IF_ERROR(ReadKind(kOutcome, outcome.kind));
  if (outcome.kind >= EventKind::kBooking && outcome.kind <= EventKind::kReschedule) return Complete(outcome);
  const bool has_price = !IsNull(Get(kAmount)) || !IsNull(Get(kUnitPrice));
  if (outcome.kind == EventKind::kCompleted && has_price) outcome.kind = EventKind::kPurchase;
  if (booking.time == kNever || booking.scheduled_at == kNever) return Complete(outcome);

  if (outcome.id != 0) outcome.id = MixHash(outcome.id, 1) | 1;
  // The row does not say when it was cancelled, and its slot may not have come yet.
  if (outcome.kind != EventKind::kCancellation || from_file_) outcome.time = std::max(SlotEnd(booking), booking.time);
  if (outcome.kind == EventKind::kCancellation && from_file_) outcome.occurrence = kTimeIsEstimate;
  RETURN_IF_ERROR(Complete(outcome));
  events.insert(events.end() - 1, booking);
  return absl::OkStatus();
}

// A slot at midnight is only a date, and ends with its day.
Timestamp EventBuilder::SlotEnd(const Event& event) const {
  const int64_t day = days_.WindowOf(event.scheduled_at);
  const bool date_only = event.scheduled_at == days_.WindowStart(day);
  const Timestamp end = date_only ? days_.WindowEnd(day) - 1 : event.scheduled_at + event.duration_minutes * kMinute;
  return std::min(end, kLatestTime - 1);
}

}  // namespace segue::input
