#include <fmt/format.h>
#include <grpcpp/server_builder.h>
#include <simdjson.h>

#include <mutex>

#include "base/status.h"
#include "input/record_decoder.h"
#include "pipeline/deployment.h"
#include "pipeline/ingest.h"
#include "pipeline/rejects.h"
#include "scorer/waiting.h"
#include "segue/v1/ingestion.grpc.pb.h"
#include "store/event_pack.h"

namespace segue {
namespace {

class IngestionService : public ScorerPart, public v1::Ingestion::Service {
 public:
  IngestionService(ScorerContext& context, RecordDecoder decoder)
      : context_(context),
        topics_(context.settings.pipeline.topics()),
        method_(context, "Ingest", Role::kIngest, Method::kAnyTime),
        decoder_(std::move(decoder)),
        currency_(context.log, topics_) {}

  void Register(grpc::ServerBuilder& builder) override { builder.RegisterService(this); }

  grpc::Status Ingest(grpc::ServerContext* call, const v1::IngestRequest* request,
                      v1::IngestResponse* response) override {
    return method_.Serve(*call, [&]() -> absl::Status {
      response->set_time_zone(context_.settings.pipeline.time_zone);
      std::vector<Message> messages;
      RETURN_IF_ERROR(AddPacks(*request, messages, *response));
      RETURN_IF_ERROR(AddEvents(*request, messages, *response));
      if (request->end() || request->wait()) messages.push_back(EndMarkMessage(topics_));
      if (messages.empty()) return absl::OkStatus();
      ASSIGN_OR_RETURN(const std::vector<int64_t> offsets, context_.writer.Append(std::move(messages), kAppendTimeout));
      if (!request->wait()) return absl::OkStatus();
      return WaitForView(context_, *call,
                         [&](const View::State& state) { return state.HasSettled(offsets.back() + 1); });
    });
  }

 private:
  absl::Status AddPacks(const v1::IngestRequest& request, std::vector<Message>& messages,
                        v1::IngestResponse& response) const {
    std::vector<Event> events;
    for (const std::string& pack : request.packs()) {
      if (pack.size() > kMaxRecordBytes - 100) return absl::InvalidArgumentError("a pack is too large");
      RETURN_IF_ERROR(UnpackEvents(pack, events));
      const char* checked = nullptr;
      for (const Event& event : events) {
        const std::string_view id = event.customer_id;
        if (std::exchange(checked, id.data()) != id.data() && !simdjson::validate_utf8(id.data(), id.size())) {
          return absl::InvalidArgumentError("a packed customer id is not UTF-8");
        }
      }
      response.set_accepted(response.accepted() + static_cast<int64_t>(events.size()));
      messages.push_back(PackMessage(topics_, pack));
    }
    return absl::OkStatus();
  }

  absl::Status AddEvents(const v1::IngestRequest& request, std::vector<Message>& messages,
                         v1::IngestResponse& response) {
    const Timestamp wall = WallTime();
    const std::lock_guard lock(decoder_mutex_);
    RETURN_IF_ERROR(currency_.Require(request.packs_currency()));
    EventPacker packer;
    for (int index = 0; index < request.events_size(); ++index) {
      std::string reason;
      for (bool again = true; again;) {
        decoded_.clear();
        reason = std::string(decoder_.Decode(request.events(index), decoded_).message());
        ASSIGN_OR_RETURN(again, currency_.Correct(decoder_));
      }
      for (const Event& event : decoded_) {
        if (IsTooFarAhead(event, wall, context_.settings.pipeline.clock)) reason = FutureReason(event);
      }
      if (reason.empty()) {
        response.set_accepted(response.accepted() + 1);
        for (const Event& event : decoded_) packer.Add(event);
        if (packer.full()) messages.push_back(PackMessage(topics_, packer.Take()));
        continue;
      }
      v1::IngestResponse::Rejection& rejection = *response.add_rejections();
      rejection.set_index(index);
      rejection.set_reason(reason);
      const std::string original = request.events(index).SerializeAsString();
      messages.push_back(
          RejectMessage(topics_, MakeReject(reason, topics_.ingest(), {.offset = -1, .value = original}, wall)));
    }
    if (!packer.empty()) messages.push_back(PackMessage(topics_, packer.Take()));
    return absl::OkStatus();
  }

  ScorerContext& context_;
  const Topics topics_;
  Method method_;
  std::mutex decoder_mutex_;
  RecordDecoder decoder_;
  HomeCurrency currency_;
  std::vector<Event> decoded_;
};

const bool kRegistered = RegisterScorerPart([](ScorerContext& context) -> absl::StatusOr<std::unique_ptr<ScorerPart>> {
  ASSIGN_OR_RETURN(RecordDecoder decoder,
                   RecordDecoder::Create(context.settings.input, context.settings.pipeline.calendar));
  return std::make_unique<IngestionService>(context, std::move(decoder));
});

}  // namespace
}  // namespace segue
