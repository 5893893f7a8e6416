#include <absl/cleanup/cleanup.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <grpcpp/server_builder.h>
#include <simdjson.h>

#include "base/status.h"
#include "common/rpc.h"
#include "input/date.h"
#include "scorer/census.h"
#include "scorer/waiting.h"
#include "segue/v1/segments.grpc.pb.h"
#include "view/segments_csv.h"

namespace segue {
namespace {

using Customer = LedgerView::Customer;

absl::Status CheckSegment(const Moment& moment, SegmentId segment) {
  if (!moment.model) return absl::FailedPreconditionError("there is no model yet");
  if (!moment.model->NameOf(segment).empty()) return absl::OkStatus();
  return absl::NotFoundError(fmt::format("model {} has no segment {}", moment.model->version(), segment));
}

// Protobuf's own JSON parser is many times slower, which a watcher would feel after a new model.
bool ReadChange(simdjson::dom::parser& parser, std::string_view json, v1::Change& change) {
  const auto fields = parser.parse(json.data(), json.size());
  std::string_view customer_id, name, time_text, cause_name;
  uint64_t from = 0, to = 0, version = 0;
  input::ParsedTime time;
  v1::Change::Cause cause{};
  if (fields["customer_id"].get(customer_id) || fields["from_segment_id"].get(from) ||
      fields["to_segment_id"].get(to) || fields["to_segment_name"].get(name) || fields["time"].get(time_text) ||
      fields["model_version"].get(version) || fields["cause"].get(cause_name) ||
      !input::ParseTime(time_text, DateOrder::kYearFirst, DateOrder::kYearFirst, time) ||
      !v1::Change::Cause_Parse(std::string(cause_name), &cause)) {
    return false;
  }
  change.set_customer_id(std::string(customer_id));
  change.set_from_segment_id(from);
  change.set_to_segment_id(to);
  change.set_to_segment_name(std::string(name));
  SetTime(change, &v1::Change::mutable_time, time.millis);
  change.set_model_version(version);
  change.set_cause(cause);
  return true;
}

class SegmentsService : public ScorerPart, public v1::Segments::Service {
 public:
  explicit SegmentsService(ScorerContext& context)
      : context_(context),
        ledgers_(context.view.ledgers()),
        topics_(context.settings.pipeline.topics()),
        list_(context, "ListSegments", Role::kRead),
        members_(context, "ListMembers", Role::kRead),
        export_(context, "Export", Role::kRead),
        watch_(context, "Watch", Role::kRead, Method::kAnyTime) {}

  void Register(grpc::ServerBuilder& builder) override { builder.RegisterService(this); }

  grpc::Status ListSegments(grpc::ServerContext* call, const v1::ListSegmentsRequest* /*request*/,
                            v1::ListSegmentsResponse* response) override {
    return list_.Serve(*call, [&] { return List(*response); });
  }
  grpc::Status ListMembers(grpc::ServerContext* call, const v1::ListMembersRequest* request,
                           v1::ListMembersResponse* response) override {
    return members_.Serve(*call, [&] { return Page(*request, *response); });
  }
  grpc::Status Export(grpc::ServerContext* call, const v1::ExportRequest* request,
                      grpc::ServerWriter<v1::ExportResponse>* out) override {
    return Stream(export_, *call, [&] { return ExportAll(*call, *request, *out); });
  }
  grpc::Status Watch(grpc::ServerContext* call, const v1::WatchRequest* request,
                     grpc::ServerWriter<v1::WatchResponse>* out) override {
    return Stream(watch_, *call, [&] { return Follow(*call, *request, *out); });
  }

 private:
  // A stream holds a thread for as long as its caller likes, so streams get only half of them.
  grpc::Status Stream(Method& method, const grpc::ServerContext& call, absl::FunctionRef<absl::Status()> body) {
    return method.Serve(call, [&] {
      const absl::Cleanup leave = [this] { --streams_; };
      if (++streams_ <= context_.settings.server.max_calls / 2) return body();
      return absl::ResourceExhaustedError("too many streams: raise server.max_calls, or read the changes topic");
    });
  }

  absl::Status List(v1::ListSegmentsResponse& response) const {
    const std::shared_ptr<const Moment> moment = context_.view.Now();
    SetTime(response, &v1::ListSegmentsResponse::mutable_as_of, moment->as_of);
    if (!moment->model) return absl::OkStatus();
    std::map<SegmentId, int64_t> counts = CountSegments(context_.view, *moment);
    response.set_model_version(moment->model->version());
    *response.mutable_notices() = moment->model->proto().notices();
    for (const v1::Segment& segment : moment->model->proto().segments()) {
      v1::ListSegmentsResponse::Entry& entry = *response.add_segments();
      *entry.mutable_segment() = segment;
      entry.set_customers(counts[segment.id()]);
    }
    return absl::OkStatus();
  }

  absl::Status Page(const v1::ListMembersRequest& request, v1::ListMembersResponse& response) const {
    const std::shared_ptr<const Moment> moment = context_.view.Now();
    RETURN_IF_ERROR(CheckSegment(*moment, request.segment_id()));
    const uint64_t segmenter = moment->model->proto().segmenter_version();
    std::optional<LedgerView::Cursor> cursor = 0;
    if (!request.page_token().empty()) {
      const std::pair<std::string, std::string> token = absl::StrSplit(request.page_token(), '-');
      uint64_t begun_under = 0;
      if (!absl::SimpleAtoi(token.first, &begun_under) || !absl::SimpleAtoi(token.second, &*cursor)) {
        return absl::InvalidArgumentError("page_token is not one that ListMembers gave");
      }
      if (begun_under != segmenter)
        return absl::FailedPreconditionError("the segmentation has been replaced: start again");
    }
    const int size = request.page_size() > 0 ? std::min(request.page_size(), 10'000) : 1000;
    while (cursor && response.customer_ids_size() < size) {
      cursor = ledgers_.Scan(*cursor, 500, [&](const Customer& customer) {
        if (ledgers_.AnswerFor(customer, *moment).segment == request.segment_id())
          response.add_customer_ids(std::string(customer.id.view()));
        return response.customer_ids_size() < size;
      });
    }
    if (cursor) response.set_next_page_token(fmt::format("{}-{}", segmenter, *cursor));
    response.set_model_version(moment->model->version());
    return absl::OkStatus();
  }

  // A position in the changes topic such that the view reflects every change before it. Later ones that it also
  // reflects do no harm: each says where its customer now is.
  absl::StatusOr<int64_t> ReflectedPosition(const grpc::ServerContext& call) const {
    bool announcing = true;
    context_.view.Inspect([&](const View::State& state) {
      for (const wire::ShardState& shard : state.shards) announcing &= shard.announcing().started();
    });
    if (!announcing)
      return absl::FailedPreconditionError("changes begin once a model is in force and history has loaded");
    ASSIGN_OR_RETURN(const std::vector<OffsetRange> changes, context_.log.Offsets(topics_.changes().topic));
    // Waits out the transactions that are open before that end, so that their ledger records are in the log too.
    const Position last{topics_.changes(), std::max(changes[0].start, changes[0].end - 1)};
    RETURN_IF_ERROR(ReadToEnd(context_.log, {last}, [&](const Batch&) { return StillWanted(context_, call); }));
    ASSIGN_OR_RETURN(const std::vector<OffsetRange> ends, context_.log.Offsets(topics_.ledgers().topic));
    RETURN_IF_ERROR(WaitForView(context_, call, [&](const View::State& state) {
      return std::ranges::equal(state.ledger_offsets, ends, std::greater_equal(), {}, &OffsetRange::end);
    }));
    return changes[0].end;
  }

  absl::Status ExportAll(const grpc::ServerContext& call, const v1::ExportRequest& request,
                         grpc::ServerWriter<v1::ExportResponse>& out) const {
    v1::ExportResponse chunk;
    if (request.with_position()) {
      ASSIGN_OR_RETURN(const int64_t position, ReflectedPosition(call));
      chunk.set_position(position);
    }
    const std::shared_ptr<const Moment> moment = context_.view.Now();
    if (request.segment_id() != kNoSegment) RETURN_IF_ERROR(CheckSegment(*moment, request.segment_id()));
    chunk.set_model_version(moment->model ? moment->model->version() : 0);
    SetTime(chunk, &v1::ExportResponse::mutable_as_of, moment->as_of);
    for (const std::string_view name : kFeatureNames) chunk.add_feature_names(std::string(name));
    if (request.csv()) chunk.set_csv(SegmentsCsvHeader());

    for (std::optional<LedgerView::Cursor> cursor = 0; cursor;) {
      cursor = ledgers_.Scan(*cursor, 250, [&](const Customer& customer) {
        AddRow(request, customer, *moment, chunk);
        return true;
      });
      if (cursor && chunk.csv().size() < 250'000 && chunk.rows_size() < 1000) continue;
      RETURN_IF_ERROR(StillWanted(context_, call));
      out.Write(chunk);
      chunk.Clear();
    }
    return absl::OkStatus();
  }

  void AddRow(const v1::ExportRequest& request, const Customer& customer, const Moment& moment,
              v1::ExportResponse& chunk) const {
    const LedgerView::Answer answer = ledgers_.AnswerFor(customer, moment);
    const SegmentId segment = request.with_position() ? customer.announced : answer.segment;
    if (customer.ledger.empty() || (request.segment_id() != kNoSegment && segment != request.segment_id())) return;
    const Features features =
        FeaturesOf(customer.ledger, AsOf::Through(moment.as_of), context_.settings.pipeline.calendar);
    if (request.csv()) {
      return AppendSegmentsCsvRow(customer.id.view(), moment.model.get(), segment, answer.rfm, features, moment.as_of,
                                  *chunk.mutable_csv());
    }
    v1::ExportResponse::Row& row = *chunk.add_rows();
    row.set_customer_id(std::string(customer.id.view()));
    row.set_segment_id(segment);
    if (moment.model) row.set_segment_name(moment.model->NameOf(segment));
    row.set_rfm_label(std::string(RfmLabel(answer.rfm)));
    row.mutable_features()->Add(features.begin(), features.end());
  }

  // Each watcher reads the log for itself, so one that is slow holds up nothing but its own reader.
  absl::Status Follow(const grpc::ServerContext& call, const v1::WatchRequest& request,
                      grpc::ServerWriter<v1::WatchResponse>& out) {
    ASSIGN_OR_RETURN(const std::vector<OffsetRange> range, context_.log.Offsets(topics_.changes().topic));
    v1::WatchResponse response;
    response.set_position(request.has_position() ? request.position() : range[0].end);
    if (response.position() < range[0].start || response.position() > range[0].end) {
      return absl::OutOfRangeError(
          fmt::format("changes are kept from position {} to {}: export again", range[0].start, range[0].end));
    }
    ASSIGN_OR_RETURN(const auto reader, context_.log.OpenReader({{topics_.changes(), response.position()}}));
    const auto send = [&] {
      out.Write(response);
      response.clear_changes();
    };
    send();
    simdjson::dom::parser parser;
    while (true) {
      RETURN_IF_ERROR(StillWanted(context_, call));
      ASSIGN_OR_RETURN(const std::vector<Batch> batches, reader->Poll(200));
      for (const Batch& batch : batches) {
        for (const Record& record : batch.records) {
          v1::Change change;
          if (!ReadChange(parser, record.value, change)) {
            return absl::DataLossError(fmt::format("the change at position {} is damaged", record.offset));
          }
          const SegmentId wanted = request.segment_id();
          if (wanted == kNoSegment || change.from_segment_id() == wanted || change.to_segment_id() == wanted)
            *response.add_changes() = std::move(change);
          response.set_position(record.offset + 1);
          if (response.changes_size() == 1000) send();
        }
        if (!batch.records.empty()) send();
      }
    }
  }

  ScorerContext& context_;
  const LedgerView& ledgers_;
  const Topics topics_;
  Method list_;
  Method members_;
  Method export_;
  Method watch_;
  std::atomic<int> streams_ = 0;
};

const bool kRegistered = RegisterScorerPart<SegmentsService>();

}  // namespace
}  // namespace segue
