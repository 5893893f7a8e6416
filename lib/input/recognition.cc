#include "input/recognition.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/status.h"
#include "input/currency.h"
#include "input/text.h"
#include "input/vocabulary.h"

namespace segue::input {
namespace {

constexpr size_t kMaxColumnsListed = 30;

// The currency in a name such as "Total (EUR)", which is removed from it.
std::string_view TakeCurrency(std::string_view& name) {
  const size_t last = name.find_last_not_of(")]");
  const std::string_view inner = name.substr(0, last + 1);
  const std::string_view currency = TrailingCurrency(inner);
  const std::string_view rest = inner.substr(0, inner.size() - currency.size());
  if (currency.empty() || rest.empty() || std::string_view(" _([").find(rest.back()) == rest.npos) return "";
  name = rest;
  return currency;
}

std::string ColumnKey(std::string_view name) {
  TakeCurrency(name);
  return Folded(name);
}

// The kind that a name such as no-shows-2018.csv gives to every row.
std::string KindOfFile(const std::string& path) {
  std::string stem = path.substr(path.rfind('/') + 1);
  stem = Folded(stem.substr(0, stem.find('.')));
  std::erase_if(stem, IsDigit);
  if (stem == "refunds" || stem == "returns") return "refund";
  if (stem == "bookings") return "booking";
  if (stem == "cancellations") return "cancellation";
  return stem == "noshows" ? "no_show" : "";
}

class Recogniser {
 public:
  Recogniser(const std::vector<std::string>& columns, const FieldRules& rules, const std::string& table_path)
      : columns_(columns), rules_(rules), table_path_(table_path), taken_(columns.size()) {
    for (const std::string& column : columns) keys_.push_back(ColumnKey(column));
  }

  absl::StatusOr<Mapping> Run() && {
    RETURN_IF_ERROR(ApplyRules());
    for (const Field field : {kCustomerId, kKind, kEventId, kOrderId, kCurrency, kCategory, kScheduledAt}) {
      RETURN_IF_ERROR(Recognise(field));
    }
    if (mapping_.amount_problem.ok()) mapping_.amount_problem = RecogniseMoney();
    RETURN_IF_ERROR(RecogniseOutcome());
    TakeKindFromFileName();
    RETURN_IF_ERROR(RecogniseTimes());
    RETURN_IF_ERROR(Recognise(kDurationMinutes));
    if (!Has(kCustomerId)) return absl::NotFoundError("no_customer: " + Missing(kCustomerId));
    if (!Has(kTime) && !Has(kScheduledAt)) return absl::InvalidArgumentError("no_time: " + Missing(kTime));
    return std::move(mapping_);
  }

 private:
  bool Has(Field field) const { return mapping_.sources[field].mapped(); }
  bool Open(Field field) const { return !rules_[field] && !Has(field); }
  bool HasMoney() const { return Has(kAmount) || Has(kUnitPrice); }
  bool IsRecord() const { return table_path_.empty(); }
  std::string KeyOf(Field field) const {
    const int column = mapping_.sources[field].column;
    return column < 0 ? "" : keys_[column];
  }

  template <typename Predicate>
  std::vector<int> FreeColumns(Predicate wanted) const {
    std::vector<int> found;
    for (int column = 0; column < std::ssize(keys_); ++column) {
      if (!taken_[column] && wanted(keys_[column])) found.push_back(column);
    }
    return found;
  }

  int FreeColumn(const std::string& name) const {
    const std::vector<int> found = FreeColumns([&](const std::string& key) { return key == name; });
    return found.size() == 1 ? found[0] : -1;
  }

  std::string List(const std::vector<int>& columns) const {
    std::string list;
    for (size_t i = 0; i < std::min(columns.size(), kMaxColumnsListed); ++i) {
      list += (i == 0 ? "" : ", ") + Quoted(columns_[columns[i]]);
    }
    return columns.size() > kMaxColumnsListed ? list + ", ..." : list;
  }

  std::string HowToMap(Field field) const {
    return fmt::format(fmt::runtime(IsRecord() ? "input.mappings or --map {}=PATH" : "--map {}=COLUMN"),
                       kFieldNames[field]);
  }

  std::string Missing(Field field) const {
    std::vector<int> all(columns_.size());
    std::iota(all.begin(), all.end(), 0);
    std::erase_if(all, [this](int column) { return columns_[column].empty() || columns_[column] == "$key"; });
    const std::string wanted = rules_[field] ? Quoted(*rules_[field]) : std::string(kFieldNames[field]);
    return fmt::format("found no {} among {}; name it with {}", wanted, all.empty() ? "no fields" : List(all),
                       HowToMap(field));
  }

  absl::Status Ambiguous(Field field, const std::vector<int>& columns) const {
    return absl::FailedPreconditionError(fmt::format("ambiguous_mapping: {} could be any of {}; choose with {}",
                                                     kFieldNames[field], List(columns), HowToMap(field)));
  }

  void Assign(Field field, Source source) {
    for (const int column : {source.column, source.time_column}) {
      if (column >= 0) taken_[column] = true;
    }
    mapping_.sources[field] = std::move(source);
  }

  void AssignColumn(Field field, int column) { Assign(field, {.column = column, .rule = columns_[column]}); }
  void AssignConstant(Field field, const std::string& value) {
    Assign(field, {.constant = value, .rule = "=" + value});
  }

  absl::Status ApplyRules() {
    for (int i = 0; i < kFieldCount; ++i) {
      const auto field = static_cast<Field>(i);
      if (!rules_[field]) continue;
      if (auto source = BindRule(field, *rules_[field], columns_)) {
        Assign(field, *std::move(source));
      } else if (!IsRecord()) {
        return absl::FailedPreconditionError("bad_mapping: " + Missing(field));
      } else if (field == kAmount || field == kUnitPrice) {
        mapping_.amount_problem = absl::InvalidArgumentError("no_amount: " + Missing(field));
      }
    }
    return absl::OkStatus();
  }

  std::vector<int> Candidates(Field field, bool weak) const {
    return FreeColumns([&](const std::string& key) {
      const auto meaning = MeaningOf(key);
      if (!meaning || meaning->field != field || meaning->weak != weak) return false;
      // "Customer" beside "Customer ID" is a name, and "Order Time" beside "Order Date" is a time of day.
      if (key.ends_with("time")) return FreeColumn(key.substr(0, key.size() - 4) + "date") < 0;
      return FreeColumn(key + "id") < 0;
    });
  }

  absl::Status Recognise(Field field) {
    if (!Open(field)) return absl::OkStatus();
    std::vector<int> found = Candidates(field, false);
    // A guest's record lacks the id, and must not become a customer through its name or address.
    if (found.empty() && !(field == kCustomerId && IsRecord())) found = Candidates(field, true);
    const bool is_time = field == kTime || field == kScheduledAt;
    if (is_time && found.size() == 2 && keys_[found[0]] == "time") std::swap(found[0], found[1]);
    if (is_time && found.size() == 2 && keys_[found[0]].ends_with("date") && keys_[found[1]] == "time")
      found.pop_back();
    const auto has_own_name = [&](int column) { return EqualsIgnoringCase(columns_[column], kFieldNames[field]); };
    if (std::ranges::any_of(found, has_own_name) && (field != kAmount || HasOwnHeader())) {
      std::erase_if(found, std::not_fn(has_own_name));
    }
    if (found.size() > 1) return Ambiguous(field, found);
    if (found.empty()) return absl::OkStatus();
    AssignColumn(field, found[0]);
    if (is_time) JoinTimeOfDay(mapping_.sources[field], field);
    return absl::OkStatus();
  }

  // Whether the source was written for Segue, so that "amount" means what it means here.
  bool HasOwnHeader() const { return HasColumn("customer_id") && HasColumn("time") && HasColumn("amount"); }
  bool HasColumn(std::string_view name) const { return std::ranges::find(columns_, name) != columns_.end(); }

  void JoinTimeOfDay(Source& source, Field field) {
    std::string_view stem = keys_[source.column];
    if (!ConsumeSuffix(stem, "date")) return;
    int column = FreeColumn(std::string(stem) + "time");
    if (column < 0) column = FreeColumn(field == kTime ? "time" : "starttime");
    if (column < 0 && field == kScheduledAt && FreeColumn("date") < 0 && !HasColumn("time"))
      column = FreeColumn("time");
    if (column < 0) return;
    taken_[column] = true;
    source.time_column = column;
    source.rule += "+" + columns_[column];
  }

  absl::Status RecogniseMoney() {
    RETURN_IF_ERROR(Recognise(kQuantity));
    if (!rules_[kAmount] && !Has(kUnitPrice)) {
      if (Candidates(kUnitPrice, false).empty() || !Candidates(kAmount, false).empty()) {
        RETURN_IF_ERROR(Recognise(kAmount));
      }
      std::vector<int> prices = FreeColumns([](const std::string& key) { return key.find("price") != key.npos; });
      if (KeyOf(kAmount) == "amount" && !Has(kQuantity) && !prices.empty() && !HasOwnHeader()) {
        return absl::FailedPreconditionError(fmt::format(
            "ambiguous_mapping: {} may be money or a quantity, as it stands beside {}; name the line's total with {}, "
            "or map quantity and unit_price",
            Quoted(mapping_.sources[kAmount].rule), List(prices), HowToMap(kAmount)));
      }
      // Beside an amount, only a clear unit price stands in for the rows that lack one.
      if (!Has(kAmount) || Candidates(kUnitPrice, false).size() == 1) RETURN_IF_ERROR(Recognise(kUnitPrice));
    }
    if (const std::vector<int> hints = FreeColumns(HintsAtMoney); !HasMoney() && !rules_[kAmount] && !hints.empty()) {
      return absl::FailedPreconditionError(
          fmt::format("ambiguous_mapping: {} may hold money; name the line's total with {}, a price with "
                      "unit_price=, or give amount= alone if there is none",
                      List(hints), HowToMap(kAmount)));
    }
    if (const int column = mapping_.sources[Has(kAmount) ? kAmount : kUnitPrice].column; column >= 0) {
      std::string_view name = columns_[column];
      const std::string currency(TakeCurrency(name));
      if (Open(kCurrency) && !currency.empty()) AssignConstant(kCurrency, currency);
    }
    return absl::OkStatus();
  }

  absl::Status RecogniseOutcome() {
    // Without a slot, a status is more likely an order's than an appointment's.
    if (!Open(kOutcome) || Has(kKind) || (!Has(kScheduledAt) && FreeColumn("noshow") < 0)) return absl::OkStatus();
    RETURN_IF_ERROR(Recognise(kOutcome));
    if (KeyOf(kOutcome) == "noshow") {
      const std::string table = "[yes=no_show,no=completed,true=no_show,false=completed,1=no_show,0=completed]";
      if (auto source = BindRule(kOutcome, mapping_.sources[kOutcome].rule + table, columns_))
        Assign(kOutcome, *source);
    }
    return absl::OkStatus();
  }

  void TakeKindFromFileName() {
    const std::string kind = KindOfFile(table_path_);
    if (Open(kKind) && !Has(kOutcome) && !kind.empty() && HasMoney() == (kind == "refund")) AssignConstant(kKind, kind);
  }

  absl::Status RecogniseTimes() {
    const std::optional<EventKind> kind = KindNamed(mapping_.sources[kKind].constant);
    const auto take_named = [this](Field field, const std::string& name) {
      if (const int column = FreeColumn(name); Open(field) && column >= 0) AssignColumn(field, column);
    };
    if (kind == EventKind::kCancellation) {
      for (const char* name : {"canceldate", "cancellationdate", "cancelledat", "canceledat"}) take_named(kTime, name);
      if (Has(kTime)) take_named(kScheduledAt, "bookingdate");
    }
    RETURN_IF_ERROR(Recognise(kTime));
    // In a list of appointments, a plain "Date" is the appointment's.
    const bool lists_appointments =
        kind == EventKind::kBooking || kind == EventKind::kNoShow || kind == EventKind::kCompleted || Has(kOutcome);
    if (lists_appointments && Open(kScheduledAt) && !rules_[kTime] && KeyOf(kTime) == "date") {
      std::swap(mapping_.sources[kTime], mapping_.sources[kScheduledAt]);
    }
    if (Open(kKind) && Has(kScheduledAt) && !Has(kOutcome) && !HasMoney() && KeyOf(kTime) != "time") {
      AssignConstant(kKind, "booking");
    }
    return absl::OkStatus();
  }

  const std::vector<std::string>& columns_;
  const FieldRules& rules_;
  const std::string& table_path_;
  std::vector<std::string> keys_;
  std::vector<bool> taken_;
  Mapping mapping_;
};

}  // namespace

absl::StatusOr<Mapping> RecogniseColumns(const std::vector<std::string>& columns, const FieldRules& rules,
                                         const std::string& table_path) {
  return Recogniser(columns, rules, table_path).Run();
}

int CountKnownColumns(const std::vector<std::string>& columns, const FieldRules& rules) {
  std::array<bool, kFieldCount> known{};
  for (const std::string& column : columns) {
    if (const auto meaning = MeaningOf(ColumnKey(column))) known[meaning->field] = true;
  }
  for (int field = 0; field < kFieldCount; ++field) {
    const auto source = rules[field] ? BindRule(static_cast<Field>(field), *rules[field], columns) : std::nullopt;
    known[field] |= source && source->column >= 0;
  }
  return static_cast<int>(std::ranges::count(known, true));
}

}  // namespace segue::input
