#include "scorer/scoring.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>
#include <grpcpp/server_builder.h>
#include <simdjson.h>

#include "base/status.h"
#include "common/rpc.h"
#include "segue/v1/scoring.grpc.pb.h"
#include "store/bytes.h"

namespace segue {
namespace {

constexpr size_t kMaxBatch = 10'000;
// Field 1 of a message, with a length: the ids of a batch request, its results, and the id within each.
constexpr uint8_t kFirstFieldTag = 0x0A;

template <typename Result>
void Describe(const LedgerView::Answer& answer, const Moment& moment, Result& result) {
  result.set_standing(!answer.found  ? v1::STANDING_UNKNOWN_CUSTOMER
                      : moment.model ? v1::STANDING_SEGMENTED
                                     : v1::STANDING_NO_MODEL_YET);
  if (!answer.found) return;
  const std::string_view label = RfmLabel(answer.rfm);
  result.set_rfm_label(label.data(), label.size());
  result.set_segment_id(answer.segment);
  if (moment.model) result.set_segment_name(moment.model->NameOf(answer.segment));
}

template <typename Response>
void Stamp(const ScorerContext& context, const Moment& moment, Response& response) {
  response.set_model_version(moment.model ? moment.model->version() : 0);
  SetTime(response, &Response::mutable_as_of, moment.as_of);
  response.set_staleness_ms(context.Staleness(moment));
}

// Building a message for each of a thousand ids would cost several times their look-up, so a batch is read and written
// as wire bytes. A request with any other field takes the generated parser's way there.
absl::StatusOr<std::vector<std::string_view>> BatchIds(std::string_view request, v1::BatchGetSegmentsRequest& parsed) {
  std::vector<std::string_view> ids;
  ByteReader bytes(request);
  while (!bytes.done()) {
    if (bytes.Fixed<uint8_t>() != kFirstFieldTag) bytes.Fail();
    ids.push_back(bytes.Raw(bytes.Varint()));
    if (ids.size() > kMaxBatch + 1) break;
  }
  const auto is_text = [](std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); };
  if (!bytes.ok() || !is_text(request)) {
    if (!parsed.ParseFromArray(request.data(), static_cast<int>(request.size())))
      return absl::InvalidArgumentError("the request is damaged");
    ids.assign(parsed.customer_ids().begin(), parsed.customer_ids().end());
  }
  if (ids.size() > kMaxBatch) return absl::InvalidArgumentError(fmt::format("a batch holds at most {} ids", kMaxBatch));
  return ids;
}

absl::Status AnswerBatch(const ScorerContext& context, const grpc::ByteBuffer& request, grpc::ByteBuffer& response) {
  grpc::Slice slice;
  if (request.Length() > 0) RETURN_IF_ERROR(FromGrpc(request.DumpToSingleSlice(&slice)));
  v1::BatchGetSegmentsRequest parsed;
  ASSIGN_OR_RETURN(const std::vector<std::string_view> ids,
                   BatchIds({reinterpret_cast<const char*>(slice.begin()), slice.size()}, parsed));
  std::vector<std::string_view> view_ids = ids;
  std::vector<std::string> storage(context.settings.pipeline.privacy.pseudonyms ? ids.size() : 0);
  for (size_t i = 0; i < storage.size(); ++i) view_ids[i] = ViewIdOf(context.view, ids[i], storage[i]).value_or("");
  const std::shared_ptr<const Moment> moment = context.view.Now();
  std::vector<LedgerView::Answer> answers(ids.size());
  context.view.ledgers().Lookup(view_ids, *moment, answers);

  thread_local ByteBuffer results;
  results.Clear();
  absl::flat_hash_map<uint64_t, std::string> descriptions;
  for (size_t i = 0; i < ids.size(); ++i) {
    const LedgerView::Answer& answer = answers[i];
    std::string& description =
        descriptions[uint64_t{answer.segment} << 9 | static_cast<uint64_t>(answer.rfm) << 1 | answer.found];
    if (description.empty()) {
      v1::CustomerSegment result;
      Describe(answer, *moment, result);
      description = result.SerializeAsString();
    }
    ByteWriter out = results.Open(ids[i].size() + description.size() + 16);
    out.Fixed(kFirstFieldTag);
    out.Varint(1 + google::protobuf::io::CodedOutputStream::VarintSize32(ids[i].size()) + ids[i].size() +
               description.size());
    out.Fixed(kFirstFieldTag);
    out.Varint(ids[i].size());
    out.Raw(ids[i].data(), ids[i].size());
    out.Raw(description.data(), description.size());
    results.Keep(out);
  }
  v1::BatchGetSegmentsResponse rest;
  Stamp(context, *moment, rest);
  const grpc::Slice slices[] = {{results.view().data(), results.size()}, grpc::Slice(rest.SerializeAsString())};
  response = grpc::ByteBuffer(slices, 2);
  return absl::OkStatus();
}

using ScoringBase = v1::Scoring::WithCallbackMethod_GetSegment<
    v1::Scoring::WithRawCallbackMethod_BatchGetSegments<v1::Scoring::Service>>;

class ScoringService : public ScorerPart, public ScoringBase {
 public:
  explicit ScoringService(ScorerContext& context)
      : context_(context), get_(context, "GetSegment", Role::kRead), batch_(context, "BatchGetSegments", Role::kRead) {}

  void Register(grpc::ServerBuilder& builder) override { builder.RegisterService(this); }

  grpc::ServerUnaryReactor* GetSegment(grpc::CallbackServerContext* call, const v1::GetSegmentRequest* request,
                                       v1::GetSegmentResponse* response) override {
    return Reply(*call, get_.Serve(*call, [&] { return AnswerGetSegment(context_, *request, *response); }));
  }
  grpc::ServerUnaryReactor* BatchGetSegments(grpc::CallbackServerContext* call, const grpc::ByteBuffer* request,
                                             grpc::ByteBuffer* response) override {
    return Reply(*call, batch_.Serve(*call, [&] { return AnswerBatch(context_, *request, *response); }));
  }

 private:
  static grpc::ServerUnaryReactor* Reply(grpc::CallbackServerContext& call, const grpc::Status& status) {
    grpc::ServerUnaryReactor* reactor = call.DefaultReactor();
    reactor->Finish(status);
    return reactor;
  }

  ScorerContext& context_;
  Method get_;
  Method batch_;
};

const bool kRegistered = RegisterScorerPart<ScoringService>();

}  // namespace

absl::StatusOr<std::string_view> ViewIdOf(const View& view, std::string_view customer_id, std::string& storage) {
  if (customer_id.empty() || customer_id.size() > kMaxCustomerIdBytes) {
    return absl::InvalidArgumentError(fmt::format("customer_id must have 1 to {} bytes", kMaxCustomerIdBytes));
  }
  if (!view.options().privacy.pseudonyms || view.ledgers().With(customer_id, [](const auto&) {})) return customer_id;
  return std::string_view(storage = view.options().StoredId(customer_id));
}

absl::Status AnswerGetSegment(const ScorerContext& context, const v1::GetSegmentRequest& request,
                              v1::GetSegmentResponse& response) {
  std::string storage;
  ASSIGN_OR_RETURN(const std::string_view id, ViewIdOf(context.view, request.customer_id(), storage));
  const std::shared_ptr<const Moment> moment = context.view.Now();
  const LedgerView& ledgers = context.view.ledgers();
  LedgerView::Answer answer;
  ledgers.With(id, [&](const LedgerView::Customer& customer) {
    answer = ledgers.AnswerFor(customer, *moment);
    if (!answer.found || !request.include_features()) return;
    const Features features =
        FeaturesOf(customer.ledger, AsOf::Through(moment->as_of), context.settings.pipeline.calendar);
    for (int i = 0; i < kFeatureCount; ++i) (*response.mutable_features())[std::string(kFeatureNames[i])] = features[i];
  });
  response.set_customer_id(request.customer_id());
  Describe(answer, *moment, response);
  Stamp(context, *moment, response);
  return absl::OkStatus();
}

}  // namespace segue
