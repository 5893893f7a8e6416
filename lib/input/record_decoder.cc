#include "input/record_decoder.h"

#include <fmt/format.h>

#include <map>

#include "base/short_text.h"
#include "base/status.h"
#include "input/event_builder.h"
#include "input/json_decoder.h"
#include "input/protobuf_reader.h"
#include "segue/v1/event.pb.h"

namespace segue {
namespace {

using namespace input;

constexpr size_t kRegistryPrefixBytes = 5;  // a zero, then the schema's id

// To a stream, every error is a reject, and what is left out on purpose is none.
absl::Status AsReject(absl::Status status) {
  if (status.ok() || absl::IsInvalidArgument(status)) return status;
  return absl::IsCancelled(status) ? absl::OkStatus() : absl::InvalidArgumentError(status.message());
}

bool StartsLikeJson(std::string_view value) {
  value = Trim(value);
  return value.starts_with('{') || value.starts_with('[');
}

Cell TimeCellOf(bool present, const google::protobuf::Timestamp& time) {
  return present ? TimeCell(time.seconds(), time.nanos()) : Cell{};
}

Cell NumberCellOf(bool present, double number) { return present ? NumberCell(number) : Cell{}; }

}  // namespace

class RecordDecoder::Impl {
 public:
  Impl(const InputOptions& options, const Calendar& calendar, std::vector<Rule> rules)
      : builder_(options, calendar), rules_(std::move(rules)), max_record_bytes_(options.max_record_bytes) {
    for (int field = 0; field <= kDurationMinutes; ++field) own_fields_.sources[field].column = field;
  }

  absl::Status Decode(const std::string& topic, std::string_view key, std::string_view value,
                      std::vector<Event>& events) {
    if (value.empty() || value == "null") return absl::OkStatus();
    if (value.size() > max_record_bytes_) {
      return absl::InvalidArgumentError(fmt::format(
          "too_large: the record has {} bytes, and input.max_record_bytes is {}", value.size(), max_record_bytes_));
    }
    if (value[0] == '\0' && value.size() > kRegistryPrefixBytes) {
      value.remove_prefix(kRegistryPrefixBytes);
      if (value[0] == '{') return DecodeJson(topic, key, value, events);
      if (SkipMessageIndexes(value) && ReadProtobuf(value)) return BuildFromCells(events);
      return absl::InvalidArgumentError(
          "bad_format: the record has Schema Registry's prefix but is neither JSON nor a segue.v1.Event; if it is "
          "Avro, set the producer's value.converter to JsonConverter, or its value.serializer to a JSON one");
    }
    // A message starts with the byte of a line feed, so white space does not rule out protobuf.
    if (value[0] != '{' && ReadProtobuf(value)) return BuildFromCells(events);
    ConsumePrefix(value, "\ufeff");
    if (StartsLikeJson(value)) return DecodeJson(topic, key, value, events);
    return absl::InvalidArgumentError(
        "bad_format: the record is neither a JSON object nor a segue.v1.Event; if it is Avro, set the producer's "
        "value.converter or value.serializer to a JSON one");
  }

  absl::Status Decode(const v1::Event& message, std::vector<Event>& events) {
    customer_id_ = message.customer_id();
    cells_ = {Cell{customer_id_},
              TimeCellOf(message.has_time(), message.time()),
              Cell{message.kind()},
              Cell{message.order_id()},
              Cell{message.event_id()},
              NumberCellOf(message.has_amount(), message.amount()),
              NumberCellOf(message.has_quantity(), message.quantity()),
              NumberCellOf(message.has_unit_price(), message.unit_price()),
              Cell{message.currency()},
              Cell{message.category()},
              TimeCellOf(message.has_scheduled_at(), message.scheduled_at()),
              NumberCellOf(message.duration_minutes() != 0, message.duration_minutes())};
    return builder_.Build(own_fields_, cells_, events);
  }

  ValueReader& values() { return builder_.values(); }

 private:
  // Other bytes can pass for a message by chance, but hardly for one with a customer or a time.
  bool ReadProtobuf(std::string_view value) {
    return ReadProtobufEvent(value, cells_) && !(cells_[kCustomerId].empty() && cells_[kTime].empty());
  }

  absl::Status BuildFromCells(std::vector<Event>& events) {
    cells_[kCustomerId].text = customer_id_ = cells_[kCustomerId].text;
    return builder_.Build(own_fields_, cells_, events);
  }

  absl::Status DecodeJson(const std::string& topic, std::string_view key, std::string_view value,
                          std::vector<Event>& events) {
    if (!json_decoder_ || !SameShort(json_decoder_->first, topic)) {
      const auto known = json_decoders_.find(topic);
      json_decoder_ = known != json_decoders_.end()
                          ? &*known
                          : &*json_decoders_.try_emplace(topic, RulesFor(rules_, topic), builder_).first;
    }
    return json_decoder_->second.Decode(key.empty() ? key : customer_id_ = key, value, events);
  }

  EventBuilder builder_;
  std::vector<Rule> rules_;
  size_t max_record_bytes_;
  Mapping own_fields_;
  FieldCells cells_;
  std::string customer_id_;  // a copy, as the caller's bytes may go before the next call
  std::map<std::string, JsonDecoder> json_decoders_;
  std::pair<const std::string, JsonDecoder>* json_decoder_ = nullptr;  // the one last used
};

absl::StatusOr<RecordDecoder> RecordDecoder::Create(const InputOptions& options, const Calendar& calendar) {
  RETURN_IF_ERROR(Validate(options));
  ASSIGN_OR_RETURN(std::vector<Rule> rules, ParseRules(options));
  return RecordDecoder(std::make_unique<Impl>(options, calendar, std::move(rules)));
}

RecordDecoder::RecordDecoder(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
RecordDecoder::RecordDecoder(RecordDecoder&&) noexcept = default;
RecordDecoder& RecordDecoder::operator=(RecordDecoder&&) noexcept = default;
RecordDecoder::~RecordDecoder() = default;

absl::Status RecordDecoder::Decode(const std::string& topic, std::string_view key, std::string_view value,
                                   std::vector<Event>& events) {
  return AsReject(impl_->Decode(topic, key, value, events));
}

absl::Status RecordDecoder::Decode(const v1::Event& message, std::vector<Event>& events) {
  return AsReject(impl_->Decode(message, events));
}

const std::string& RecordDecoder::currency() const { return impl_->values().currency(); }
void RecordDecoder::set_currency(std::string currency) { impl_->values().set_currency(std::move(currency)); }

}  // namespace segue
