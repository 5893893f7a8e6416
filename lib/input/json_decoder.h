#pragma once

#include <absl/container/node_hash_map.h>
#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "input/event_builder.h"
#include "input/json_reader.h"
#include "input/mapping.h"

namespace segue::input {

// Turns the JSON records of one topic or file into events, unwrapping Kafka Connect's and Debezium's envelopes.
// Records are mapped like the rows of a table, once for each distinct set of paths.
class JsonDecoder {
 public:
  // `builder` must outlive the decoder.
  JsonDecoder(FieldRules rules, EventBuilder& builder) : rules_(std::move(rules)), builder_(builder) {}

  // As EventBuilder::Build. The customer ids are valid until the next call, and while `key` is.
  absl::Status Decode(std::string_view key, std::string_view json, std::vector<Event>& events);

  // For each field, the first rule that found it in a record.
  const std::array<std::string, kFieldCount>& rules_used() const { return rules_used_; }

 private:
  struct Plan {
    absl::StatusOr<Mapping> row;     // the record itself, or a change's `after`
    absl::StatusOr<Mapping> before;  // of a change
    // Columns of a change, or -1.
    int operation = -1;
    int position = -1;
    int position_shift = 0;
    int row_id = -1;
  };

  const Plan& PlanForRecord();
  Plan MakePlan();
  absl::StatusOr<Mapping> MapBelow(const std::string& prefix, std::vector<std::string> paths);
  absl::Status DecodeChange(const Plan& plan, std::string_view key, std::vector<Event>& events);

  FieldRules rules_;
  EventBuilder& builder_;
  JsonReader reader_;
  absl::node_hash_map<std::string, Plan> plans_;  // by shape
  const std::pair<const std::string, Plan>* last_plan_ = nullptr;
  size_t shape_bytes_ = 0;
  std::vector<Event> earlier_events_;
  std::array<std::string, kFieldCount> rules_used_;
};

}  // namespace segue::input
