#include "pipeline/rejects.h"

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include "base/json.h"
#include "segue/v1/records.pb.h"

namespace segue {

std::string MakeReject(std::string_view reason, const Partition& from, const Record& record, Timestamp wall) {
  constexpr size_t kMaxKey = 10'000;
  constexpr size_t kMaxValue = kMaxRecordBytes - 3 * kMaxKey;
  v1::Reject reject;
  reject.set_reason(PrintableText(reason.substr(0, 1000)));
  reject.set_topic(from.topic);
  reject.set_partition(from.index);
  reject.set_offset(record.offset);
  *reject.mutable_rejected_at() = google::protobuf::util::TimeUtil::MillisecondsToTimestamp(wall);
  reject.set_key(std::string(record.key.substr(0, kMaxKey)));
  reject.set_value(std::string(record.value.substr(0, kMaxValue)));
  reject.set_truncated(record.key.size() > kMaxKey || record.value.size() > kMaxValue);
  return reject.SerializeAsString();
}

std::string MakeReject(std::string_view reason, const Partition& from, int64_t offset, const Event& event,
                       Timestamp wall) {
  const std::string json =
      fmt::format(R"({{"customer_id":{},"time":"{}","kind":"{}","amount":{}}})", JsonString(event.customer_id),
                  FormatTime(event.time), kEventKindNames[static_cast<int>(event.kind)], ToUnits(event.amount));
  return MakeReject(reason, from, {.offset = offset, .value = json}, wall);
}

std::string RejectCode(std::string_view reason) { return std::string(reason.substr(0, reason.find(':'))); }

std::string FutureReason(const Event& event) {
  return fmt::format(
      "future_time: {} is further ahead than clock.max_future allows; an appointment's slot goes in scheduled_at",
      FormatTime(event.time));
}

}  // namespace segue
