#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "cli/connection.h"
#include "cli/file_flags.h"
#include "cli/output.h"
#include "cli/publishing.h"
#include "input/record_decoder.h"
#include "input/text.h"
#include "pipeline/rejects.h"
#include "segue/v1/ingestion.grpc.pb.h"
#include "segue/v1/operations.grpc.pb.h"
#include "store/event_pack.h"

namespace segue {
namespace {

constexpr int kPageSize = 10'000;

// Visits every reject from the oldest, or only the `latest` few if that is above zero.
absl::Status ForEachReject(Connection& connection, int64_t latest,
                           absl::FunctionRef<absl::Status(const v1::Reject&)> visit) {
  v1::ListRejectsRequest request;
  request.set_limit(static_cast<int>(latest > 0 ? std::min<int64_t>(latest, kPageSize) : kPageSize));
  if (latest <= 0) request.set_position(0);
  for (;;) {
    ASSIGN_OR_RETURN(const auto page, connection.Call<v1::Operations>(&v1::Operations::Stub::ListRejects, request));
    for (const v1::Reject& reject : page.rejects()) RETURN_IF_ERROR(visit(reject));
    if (!page.more()) return absl::OkStatus();
    request.set_position(page.next_position());
  }
}

class RejectsCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    connection_.Declare(flags);
    flags.Add("--limit N", limit_, "How many of the latest to show");
    flags.Add("--all", all_, "Show every one that is kept");
    flags.Add("--json", json_, "One JSON object a line, with the whole record in base64");
    flags.Example("segue rejects --to 127.0.0.1:50051");
  }

  absl::Status Run() override {
    int64_t count = 0;
    RETURN_IF_ERROR(ForEachReject(connection_, all_ ? 0 : limit_, [&](const v1::Reject& reject) {
      ++count;
      std::cout << (json_ ? ToJson(reject) : Describe(reject)) << "\n";
      return absl::OkStatus();
    }));
    if (count == 0) std::cerr << "No rejects.\n";
    return absl::OkStatus();
  }

 private:
  static std::string Describe(const v1::Reject& reject) {
    const std::string origin = reject.offset() < 0 ? "the Ingest RPC"
                                                   : fmt::format("{}, partition {}, offset {}", reject.topic(),
                                                                 reject.partition(), reject.offset());
    return fmt::format("{} from {}\n  {}\n  {}", FormatTime(reject.rejected_at().seconds() * kSecond), origin,
                       reject.reason(), input::Excerpt(reject.value(), 300));
  }

  Connection connection_;
  int64_t limit_ = 20;
  bool all_ = false;
  bool json_ = false;
};

class ResendCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    connection_.Declare(flags);
    mapping_.Declare(flags);
    flags.Add("--dry-run", dry_run_, "Show what would be sent, and send nothing");
    settings_flags_.Declare(flags);
    flags.Example("segue rejects resend --to 127.0.0.1:50051 --config fixed.yaml");
  }

  absl::Status Run() override {
    ASSIGN_OR_RETURN(settings_, LoadInScorersZone(settings_flags_, connection_));
    ASSIGN_OR_RETURN(settings_.input, mapping_.AppliedTo(settings_.input));
    ASSIGN_OR_RETURN(decoder_, RecordDecoder::Create(settings_.input, settings_.pipeline.calendar));
    RETURN_IF_ERROR(ForEachReject(connection_, 0, [this](const v1::Reject& reject) { return Resend(reject); }));
    if (sent_ > 0) RETURN_IF_ERROR(Flush(true));
    std::cout << fmt::format("{} {} rejects. Any that were sent before count once.\n", dry_run_ ? "Would send" : "Sent",
                             WithCommas(sent_));
    for (const auto& [code, left] : unusable_) {
      std::cout << fmt::format("{} still unusable, such as {}\n", WithCommas(left.count), left.reason);
    }
    return absl::OkStatus();
  }

 private:
  struct Unusable {
    int64_t count = 0;
    std::string reason;
  };

  // Fills events_, or gives the reason why the record cannot be sent.
  std::string Decode(const v1::Reject& reject) {
    events_.clear();
    if (reject.truncated()) return "too_large: only its start was kept";
    if (reject.topic() == settings_.pipeline.topics().ingest().topic && reject.offset() >= 0) {
      return "from_file: correct the file and publish it again";
    }
    // Otherwise the first currency among the rejects would pass for the deployment's own.
    if (RejectCode(reject.reason()) == "no_rate" && settings_.input.currency.empty()) return reject.reason();
    const absl::Status status = decoder_->Decode(reject.topic(), reject.key(), reject.value(), events_);
    for (const Event& event : events_) {
      if (IsTooFarAhead(event, WallTime(), settings_.pipeline.clock)) return FutureReason(event);
    }
    return std::string(status.message());
  }

  // The same for one record at every run, which is what makes it count once.
  uint64_t IdOf(const v1::Reject& reject) {
    const uint64_t record = StableHash(reject.value(), StableHash(reject.topic(), reject.partition()));
    if (reject.offset() >= 0) return MixHash(record, reject.offset());
    const uint64_t call = MixHash(MixHash(record, reject.rejected_at().seconds()), reject.rejected_at().nanos());
    return MixHash(call, ++copies_in_call_[call]);
  }

  absl::Status Resend(const v1::Reject& reject) {
    if (const std::string reason = Decode(reject); !reason.empty()) {
      ++unusable_.try_emplace(RejectCode(reason), Unusable{0, reason}).first->second.count;
      return absl::OkStatus();
    }
    sent_ += !events_.empty();
    uint64_t id = IdOf(reject);
    for (Event& event : events_) {
      id = MixHash(id, 0) | 1;
      if (event.id == 0) event.id = id;
      packer_.Add(event);
    }
    return packer_.full() ? Flush(false) : absl::OkStatus();
  }

  absl::Status Flush(bool last) {
    v1::IngestRequest request;
    if (!packer_.empty()) request.add_packs(packer_.Take());
    request.set_packs_currency(decoder_->currency());
    request.set_end(last);
    if (dry_run_) return absl::OkStatus();
    return connection_.Call<v1::Ingestion>(&v1::Ingestion::Stub::Ingest, request).status();
  }

  Connection connection_;
  MappingFlags mapping_;
  SettingsFlags settings_flags_;
  bool dry_run_ = false;

  Settings settings_;
  std::optional<RecordDecoder> decoder_;
  std::vector<Event> events_;
  EventPacker packer_;
  absl::flat_hash_map<uint64_t, int64_t> copies_in_call_;
  int64_t sent_ = 0;
  std::map<std::string, Unusable> unusable_;  // by code
};

const bool kRegistered =
    RegisterCommand<RejectsCommand>("rejects", CommandGroup::kOperations, "List the records that could not be used") &&
    RegisterCommand<ResendCommand>("rejects resend", CommandGroup::kOperations,
                                   "Send rejected records again under a fixed mapping");

}  // namespace
}  // namespace segue
