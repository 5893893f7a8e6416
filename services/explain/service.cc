#include "explain/service.h"

#include <grpcpp/server_builder.h>

#include "base/status.h"
#include "common/rpc.h"
#include "explain/reasons.h"
#include "scorer/scoring.h"
#include "segue/v1/explain.grpc.pb.h"

namespace segue {
namespace {

class ExplainService : public ScorerPart, public v1::Explain::Service {
 public:
  explicit ExplainService(ScorerContext& context) : context_(context), explain_(context, "Explain", Role::kRead) {}

  void Register(grpc::ServerBuilder& builder) override { builder.RegisterService(this); }

  grpc::Status Explain(grpc::ServerContext* call, const v1::ExplainRequest* request,
                       v1::ExplainResponse* response) override {
    return explain_.Serve(*call, [&] { return AnswerExplain(context_, *request, *response); });
  }

 private:
  ScorerContext& context_;
  Method explain_;
};

const bool kRegistered = RegisterScorerPart<ExplainService>();

}  // namespace

absl::Status AnswerExplain(const ScorerContext& context, const v1::ExplainRequest& request,
                           v1::ExplainResponse& response) {
  std::string storage;
  ASSIGN_OR_RETURN(const std::string_view id, ViewIdOf(context.view, request.customer_id(), storage));
  const std::shared_ptr<const Moment> moment = context.view.Now();
  const LedgerView& ledgers = context.view.ledgers();
  bool found = false;
  Features features{};
  ledgers.With(id, [&](const LedgerView::Customer& customer) {
    found = ledgers.AnswerFor(customer, *moment).found;
    if (!found || !moment->model) return;
    features = PlacementFeatures(*moment->model, customer.ledger, AsOf::Through(moment->as_of),
                                 context.settings.pipeline.calendar);
  });

  response.set_customer_id(request.customer_id());
  response.set_model_version(moment->model ? moment->model->version() : 0);
  SetTime(response, &v1::ExplainResponse::mutable_as_of, moment->as_of);
  response.set_staleness_ms(context.Staleness(*moment));
  if (!found) {
    response.set_standing(v1::STANDING_UNKNOWN_CUSTOMER);
    response.set_sentence("No event of this customer's is known.");
  } else if (!moment->model) {
    response.set_standing(v1::STANDING_NO_MODEL_YET);
    response.set_sentence("There are no segments yet.");
  } else {
    response.set_standing(v1::STANDING_SEGMENTED);
    ExplainAssignment(*moment->model, features, response);
  }
  return absl::OkStatus();
}

}  // namespace segue
