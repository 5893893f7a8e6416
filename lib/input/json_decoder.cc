#include "input/json_decoder.h"

#include <algorithm>

#include "base/status.h"
#include "input/number.h"
#include "input/recognition.h"

namespace segue::input {
namespace {

constexpr size_t kMaxPlans = 1024;
constexpr size_t kMaxShapeBytes = 16 << 20;

int IndexOf(const std::vector<std::string>& paths, const std::string& path) {
  const auto found = std::ranges::find(paths, path);
  return found == paths.end() ? -1 : static_cast<int>(found - paths.begin());
}

// Whether `name` is a value or an object.
bool Contains(const std::vector<std::string>& paths, const std::string& name) {
  return std::ranges::any_of(paths,
                             [&](const std::string& path) { return path == name || path.starts_with(name + "."); });
}

}  // namespace

absl::Status JsonDecoder::Decode(std::string_view key, std::string_view json, std::vector<Event>& events) {
  RETURN_IF_ERROR(reader_.Read(key, json));
  const Plan& plan = PlanForRecord();
  if (plan.operation >= 0) return DecodeChange(plan, key, events);
  return plan.row.ok() ? builder_.Build(*plan.row, reader_.cells(), events) : plan.row.status();
}

const JsonDecoder::Plan& JsonDecoder::PlanForRecord() {
  const std::string_view shape = reader_.shape();
  if (last_plan_ && last_plan_->first == shape) return last_plan_->second;
  auto found = plans_.find(absl::string_view(shape.data(), shape.size()));
  if (found == plans_.end()) {
    if (plans_.size() >= kMaxPlans || shape_bytes_ > kMaxShapeBytes) {
      plans_.clear();
      shape_bytes_ = 0;
    }
    shape_bytes_ += shape.size();
    found = plans_.emplace(std::string(shape), MakePlan()).first;
  }
  last_plan_ = &*found;
  return found->second;
}

JsonDecoder::Plan JsonDecoder::MakePlan() {
  const std::vector<std::string> paths = reader_.Paths();
  const bool wrapped = Contains(paths, "payload") && (Contains(paths, "schema") || Contains(paths, "payload.op"));
  const std::string root = wrapped ? "payload." : "";
  Plan plan;
  if (Contains(paths, root + "after") || Contains(paths, root + "before")) plan.operation = IndexOf(paths, root + "op");
  if (plan.operation < 0) {
    plan.row = MapBelow(root, paths);
    return plan;
  }
  plan.row = MapBelow(root + "after.", paths);
  plan.before = MapBelow(root + "before.", paths);
  plan.row_id = std::max(IndexOf(paths, root + "after.id"), IndexOf(paths, root + "before.id"));
  // Changes are ordered by their place in the database's log, or else by time in microseconds.
  for (const auto& [path, shift] : {std::pair{"source.lsn", 0}, {"ts_us", 0}, {"ts_ms", 3}, {"source.ts_ms", 3}}) {
    plan.position = IndexOf(paths, root + path);
    plan.position_shift = shift;
    if (plan.position >= 0) break;
  }
  return plan;
}

// Maps the paths below `prefix` as if they were the whole record. Rules may name a path in full, or from there.
absl::StatusOr<Mapping> JsonDecoder::MapBelow(const std::string& prefix, std::vector<std::string> paths) {
  FieldRules rules = rules_;
  if (!prefix.empty()) {
    const bool is_change = prefix != "payload.";
    const auto shorten = [is_change](std::string_view path) {
      ConsumePrefix(path, "payload.");
      if (is_change && !ConsumePrefix(path, "after.")) ConsumePrefix(path, "before.");
      return std::string(path);
    };
    for (auto& rule : rules) {
      if (rule) rule = shorten(*rule);
    }
    for (std::string& path : paths) {
      const bool named = std::ranges::find(rules, shorten(path)) != rules.end();
      const bool of_other_row = path.find("after.") != path.npos || path.find("before.") != path.npos;
      path = path.starts_with(prefix) || (named && !of_other_row) ? shorten(path) : "";
    }
  }
  ASSIGN_OR_RETURN(Mapping mapping, RecogniseColumns(paths, rules, ""));
  for (int field = 0; field < kFieldCount; ++field) {
    if (rules_used_[field].empty()) rules_used_[field] = mapping.sources[field].rule;
  }
  return mapping;
}

absl::Status JsonDecoder::DecodeChange(const Plan& plan, std::string_view key, std::vector<Event>& events) {
  const std::vector<Cell>& cells = reader_.cells();
  const std::string_view operation = cells[plan.operation].text;
  const bool is_delete = operation == "d";
  const bool is_update = operation == "u";
  if (!is_delete && !is_update && operation != "c" && operation != "r") {
    return absl::InvalidArgumentError("bad_change: the operation " + Quoted(operation) + " changes no single row");
  }
  ParsedNumber position;
  if (plan.position >= 0 && !ParseNumber(cells[plan.position].text, DecimalMark::kPoint, position)) position = {};
  const int64_t order = RoundedProduct(position.value, kOne, plan.position_shift, INT64_MAX / 8).value_or(0);
  const EventBuilder::Change change{.id = HashName(key.empty() && plan.row_id >= 0 ? cells[plan.row_id].text : key),
                                    .revision = std::abs(order) * 4 + (is_delete ? 3 : 1 + is_update)};
  const auto build = [&](const absl::StatusOr<Mapping>& mapping, std::vector<Event>& out) {
    return mapping.ok() ? builder_.Build(*mapping, cells, out, &change) : mapping.status();
  };

  earlier_events_.clear();
  const absl::Status earlier = is_delete || is_update ? build(plan.before, earlier_events_) : absl::OkStatus();
  if (is_delete && !earlier.ok() && !absl::IsCancelled(earlier)) {
    return absl::InvalidArgumentError(
        "bad_change: a delete must carry the whole row; on PostgreSQL set the table's REPLICA IDENTITY to FULL (" +
        std::string(earlier.message()) + ")");
  }
  const size_t start = events.size();
  if (absl::Status status = is_delete ? absl::OkStatus() : build(plan.row, events); !status.ok()) {
    const bool lost_its_customer = absl::IsNotFound(status) || absl::IsCancelled(status);
    if (!lost_its_customer || earlier_events_.empty()) return status;
  }
  // Whatever the new row does not replace is taken back: all of a deleted row, or of one that changed its customer.
  for (Event event : earlier_events_) {
    const auto replaces = [&](const Event& now) { return now.id == event.id && now.customer_id == event.customer_id; };
    event.kind = EventKind::kRetract;
    event.amount = 0;
    if (std::none_of(events.begin() + start, events.end(), replaces)) events.push_back(event);
  }
  return absl::OkStatus();
}

}  // namespace segue::input
