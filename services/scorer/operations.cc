#include <fmt/format.h>
#include <grpcpp/server_builder.h>

#include <random>

#include "base/status.h"
#include "pipeline/ingest.h"
#include "scorer/status.h"
#include "scorer/waiting.h"
#include "segue/v1/operations.grpc.pb.h"

namespace segue {
namespace {

v1::Model Outline(const Model& model) {
  v1::Model outline = model.proto();
  outline.clear_segmenter();
  outline.clear_explanation();
  return outline;
}

template <typename T>
std::span<const T> Latest(const std::vector<T>& items, size_t count) {
  return std::span(items).last(std::min(count, items.size()));
}

class OperationsService : public ScorerPart, public v1::Operations::Service {
 public:
  explicit OperationsService(ScorerContext& context)
      : context_(context),
        status_(context, "GetStatus", Role::kRead, Method::kAnyTime),
        history_(context, "GetHistory", Role::kRead),
        compare_(context, "CompareModels", Role::kRead),
        control_(context, "Control", Role::kAdmin),
        rejects_(context, "ListRejects", Role::kAdmin, Method::kAnyTime) {}

  void Register(grpc::ServerBuilder& builder) override { builder.RegisterService(this); }

  grpc::Status GetStatus(grpc::ServerContext* call, const v1::GetStatusRequest* /*request*/,
                         v1::GetStatusResponse* response) override {
    return status_.Serve(*call, [&] {
      *response = PipelineStatus(context_);
      return absl::OkStatus();
    });
  }

  grpc::Status GetHistory(grpc::ServerContext* call, const v1::GetHistoryRequest* request,
                          v1::GetHistoryResponse* response) override {
    return history_.Serve(*call, [&] {
      const size_t limit = request->limit() > 0 ? request->limit() : 100;
      context_.view.Inspect([&](const View::State& state) {
        for (const auto& model : Latest(state.chronicle.models, limit)) *response->add_models() = Outline(*model);
        for (const v1::Verdict& verdict : Latest(state.chronicle.verdicts, limit)) *response->add_verdicts() = verdict;
        for (const v1::AuditEntry& entry : Latest(state.chronicle.audit, limit)) *response->add_audit() = entry;
      });
      return absl::OkStatus();
    });
  }

  grpc::Status CompareModels(grpc::ServerContext* call, const v1::CompareModelsRequest* request,
                             v1::CompareModelsResponse* response) override {
    return compare_.Serve(*call, [&] { return Compare(*request, *response); });
  }

  grpc::Status Control(grpc::ServerContext* call, const v1::ControlRequest* request,
                       v1::ControlResponse* response) override {
    return control_.Serve(*call, [&] { return Submit(*call, request->command(), *response->mutable_result()); });
  }

  grpc::Status ListRejects(grpc::ServerContext* call, const v1::ListRejectsRequest* request,
                           v1::ListRejectsResponse* response) override {
    return rejects_.Serve(*call, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(*response, ReadRejects(context_, *request));
      return absl::OkStatus();
    });
  }

 private:
  absl::Status Compare(const v1::CompareModelsRequest& request, v1::CompareModelsResponse& response) const {
    constexpr int64_t kEnough = 200'000;
    std::shared_ptr<const Model> from, to;
    context_.view.Inspect([&](const View::State& state) {
      from = state.chronicle.WithVersion(request.from_version());
      to = request.to_version() ? state.chronicle.WithVersion(request.to_version()) : state.chronicle.current();
    });
    if (!from || !to)
      return absl::NotFoundError(
          fmt::format("there is no model {}", from ? request.to_version() : request.from_version()));
    const AsOf as_of = AsOf::Through(context_.view.Now()->as_of);
    const Calendar& calendar = context_.settings.pipeline.calendar;
    std::map<std::pair<SegmentId, SegmentId>, int64_t> flows;
    int64_t customers = 0, moved = 0;
    for (std::optional<LedgerView::Cursor> cursor = 0; cursor && customers < kEnough;) {
      cursor = context_.view.ledgers().Scan(*cursor, 250, [&](const LedgerView::Customer& customer) {
        const SegmentId before = SegmentOf(from.get(), customer.ledger, as_of, calendar).assignment.segment;
        const SegmentId after = SegmentOf(to.get(), customer.ledger, as_of, calendar).assignment.segment;
        if (before == kNoSegment) return true;
        ++flows[{before, after}];
        moved += before != after;
        return ++customers < kEnough;
      });
    }
    *response.mutable_from() = Outline(*from);
    *response.mutable_to() = Outline(*to);
    response.set_customers(customers);
    response.set_moved_share(customers ? static_cast<double>(moved) / customers : 0);
    for (const auto& [segments, count] : flows) {
      v1::CompareModelsResponse::Flow& flow = *response.add_flows();
      flow.set_from_segment_id(segments.first);
      flow.set_to_segment_id(segments.second);
      flow.set_customers(count);
    }
    return absl::OkStatus();
  }

  absl::Status Submit(const grpc::ServerContext& call, v1::Command command, v1::AuditEntry& result) const {
    if (command.action_case() == v1::Command::ACTION_NOT_SET)
      return absl::InvalidArgumentError("the command has no action");
    if (command.ByteSizeLong() > 2000) return absl::InvalidArgumentError("a command takes at most 2,000 bytes");
    ASSIGN_OR_RETURN(const std::string_view caller, control_.Admit(call));
    if (!caller.empty()) command.set_operator_(std::string(caller));
    std::random_device random;
    if (command.id().empty()) command.set_id(fmt::format("{:08x}{:08x}", random(), random()));
    command.set_issued_at_ms(WallTime());
    const Message message =
        CommandMessage(context_.settings.pipeline.topics(), command.SerializeAsString(), command.has_refit());
    RETURN_IF_ERROR(context_.writer.Append({message}, kAppendTimeout).status());
    return WaitForView(context_, call, [&](const View::State& state) {
      for (const v1::AuditEntry& entry : state.chronicle.audit) {
        if (entry.command().id() == command.id()) result = entry;
      }
      return result.has_command();
    });
  }

  ScorerContext& context_;
  Method status_;
  Method history_;
  Method compare_;
  Method control_;
  Method rejects_;
};

const bool kRegistered = RegisterScorerPart<OperationsService>();

}  // namespace
}  // namespace segue
