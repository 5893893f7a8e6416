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

using google::protobuf::io::CodedOutputStream;

constexpr size_t kMaxBatch = 10'000;
// Field 1 of a message, with a length: the ids of a request, a batch's results, and the id within each.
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
void Stamp(const Moment& moment, Response& response) {
  response.set_model_version(moment.model ? moment.model->version() : 0);
  SetTime(response, &Response::mutable_as_of, moment.as_of);
}

bool IsText(std::string_view bytes) { return simdjson::validate_utf8(bytes.data(), bytes.size()); }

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
  if (!bytes.ok() || !IsText(request)) {
    if (!parsed.ParseFromArray(request.data(), static_cast<int>(request.size())))
      return absl::InvalidArgumentError("the request is damaged");
    ids.assign(parsed.customer_ids().begin(), parsed.customer_ids().end());
  }
  if (ids.size() > kMaxBatch) return absl::InvalidArgumentError(fmt::format("a batch holds at most {} ids", kMaxBatch));
  return ids;
}

// Answers with the same key differ only in their customer's id.
uint64_t KeyOf(const LedgerView::Answer& answer) {
  return uint64_t{answer.segment} << 9 | static_cast<uint64_t>(answer.rfm) << 1 | answer.found;
}

// The wire bytes of a GetSegmentResponse but for its id and staleness, kept until the moment passes.
const std::string& CommonPart(const LedgerView::Answer& answer, const std::shared_ptr<const Moment>& moment) {
  thread_local std::shared_ptr<const Moment> kept_for;
  thread_local absl::flat_hash_map<uint64_t, std::string> parts;
  if (kept_for != moment) {
    kept_for = moment;
    parts.clear();
  }
  std::string& part = parts[KeyOf(answer)];
  if (!part.empty()) return part;
  v1::GetSegmentResponse response;
  Describe(answer, *moment, response);
  Stamp(*moment, response);
  return part = response.SerializeAsString();
}

absl::StatusOr<grpc::Slice> AnswerAnyRequest(const ScorerContext& context, std::string_view bytes) {
  v1::GetSegmentRequest request;
  if (!request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return absl::InvalidArgumentError("the request is damaged");
  v1::GetSegmentResponse response;
  RETURN_IF_ERROR(AnswerGetSegment(context, request, response));
  return grpc::Slice(response.SerializeAsString());
}

// A request with only an id is also the start of its response, so the usual call builds no message.
absl::StatusOr<grpc::Slice> AnswerOne(const ScorerContext& context, std::string_view request) {
  ByteReader bytes(request);
  if (bytes.Fixed<uint8_t>() != kFirstFieldTag) bytes.Fail();
  const std::string_view asked = bytes.Raw(bytes.Varint());
  if (!bytes.ok() || !bytes.done() || !IsText(asked)) return AnswerAnyRequest(context, request);
  std::string storage;
  ASSIGN_OR_RETURN(const std::string_view id, ViewIdOf(context.view, asked, storage));
  const std::shared_ptr<const Moment> moment = context.view.Now();
  const std::string& common = CommonPart(context.view.ledgers().Lookup(id, *moment), moment);
  const Duration staleness = context.Staleness(*moment);
  grpc::Slice response(request.size() + common.size() + 1 + CodedOutputStream::VarintSize64(staleness));
  ByteWriter out(reinterpret_cast<char*>(const_cast<uint8_t*>(response.begin())));
  out.Raw(request.data(), request.size());
  out.Raw(common.data(), common.size());
  out.Fixed(uint8_t{v1::GetSegmentResponse::kStalenessMsFieldNumber << 3});
  out.Varint(staleness);
  return response;
}

absl::StatusOr<grpc::Slice> AnswerBatch(const ScorerContext& context, std::string_view request) {
  v1::BatchGetSegmentsRequest parsed;
  ASSIGN_OR_RETURN(const std::vector<std::string_view> ids, BatchIds(request, parsed));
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
    std::string& description = descriptions[KeyOf(answer)];
    if (description.empty()) {
      v1::CustomerSegment result;
      Describe(answer, *moment, result);
      description = result.SerializeAsString();
    }
    ByteWriter out = results.Open(ids[i].size() + description.size() + 16);
    out.Fixed(kFirstFieldTag);
    out.Varint(1 + CodedOutputStream::VarintSize32(ids[i].size()) + ids[i].size() + description.size());
    out.Fixed(kFirstFieldTag);
    out.Varint(ids[i].size());
    out.Raw(ids[i].data(), ids[i].size());
    out.Raw(description.data(), description.size());
    results.Keep(out);
  }
  v1::BatchGetSegmentsResponse rest;
  Stamp(*moment, rest);
  rest.set_staleness_ms(context.Staleness(*moment));
  const std::string tail = rest.SerializeAsString();
  ByteWriter out = results.Open(tail.size());
  out.Raw(tail.data(), tail.size());
  results.Keep(out);
  return grpc::Slice(results.view().data(), results.size());
}

using ScoringBase = v1::Scoring::WithRawCallbackMethod_GetSegment<
    v1::Scoring::WithRawCallbackMethod_BatchGetSegments<v1::Scoring::Service>>;

class ScoringService : public ScorerPart, public ScoringBase {
 public:
  explicit ScoringService(ScorerContext& context)
      : context_(context), get_(context, "GetSegment", Role::kRead), batch_(context, "BatchGetSegments", Role::kRead) {}

  void Register(grpc::ServerBuilder& builder) override { builder.RegisterService(this); }

  grpc::ServerUnaryReactor* GetSegment(grpc::CallbackServerContext* call, const grpc::ByteBuffer* request,
                                       grpc::ByteBuffer* response) override {
    return Reply(get_, AnswerOne, *call, *request, *response);
  }
  grpc::ServerUnaryReactor* BatchGetSegments(grpc::CallbackServerContext* call, const grpc::ByteBuffer* request,
                                             grpc::ByteBuffer* response) override {
    return Reply(batch_, AnswerBatch, *call, *request, *response);
  }

 private:
  grpc::ServerUnaryReactor* Reply(Method& method, decltype(AnswerOne) answer, grpc::CallbackServerContext& call,
                                  const grpc::ByteBuffer& request, grpc::ByteBuffer& response) {
    grpc::ServerUnaryReactor* reactor = call.DefaultReactor();
    reactor->Finish(method.Serve(call, [&]() -> absl::Status {
      grpc::Slice in;
      if (request.Length() > 0 && !request.TrySingleSlice(&in).ok())
        RETURN_IF_ERROR(FromGrpc(request.DumpToSingleSlice(&in)));
      ASSIGN_OR_RETURN(const grpc::Slice out, answer(context_, {reinterpret_cast<const char*>(in.begin()), in.size()}));
      grpc::ByteBuffer(&out, 1).Swap(&response);
      return absl::OkStatus();
    }));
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
  Stamp(*moment, response);
  response.set_staleness_ms(context.Staleness(*moment));
  return absl::OkStatus();
}

}  // namespace segue
