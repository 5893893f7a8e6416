#include "actions/actions.h"

#include <grpcpp/server_builder.h>

#include <list>
#include <map>
#include <mutex>
#include <random>

#include "actions/action_metrics.h"
#include "actions/view_customers.h"
#include "base/status.h"
#include "common/loop.h"
#include "decisions/courier.h"
#include "decisions/learner.h"
#include "decisions/report.h"
#include "pipeline/worker.h"
#include "segue/v1/actions.grpc.pb.h"

namespace segue::bandit {
namespace {

// The longest that a thread waits before it looks around.
constexpr Duration kStep = 50;

uint64_t FreshSeed() {
  std::random_device device;
  return uint64_t{device()} << 32 | device();
}

class ActionsService;

// Lets ActionReport find a scorer's service.
std::mutex services_mutex;
std::map<const ScorerContext*, const ActionsService*> services;

class ActionsService : public ScorerPart, public v1::Actions::CallbackService {
 public:
  using Call = grpc::CallbackServerContext;
  using Reactor = grpc::ServerUnaryReactor;

  explicit ActionsService(ScorerContext& context)
      : context_(context),
        customers_(context.view),
        desk_(context.settings.actions, DecisionTopics(context.settings.pipeline.topics()), customers_, FreshSeed()),
        courier_(context.log, context.writer, desk_),
        learner_(context.log, [this] { return std::make_unique<Learner>(desk_); },
                 {.stopping = [&context] { return context.lifetime.stopping(); }}),
        decide_(context, "Decide", Role::kDecide),
        batch_(context, "BatchDecide", Role::kDecide),
        reward_(context, "Reward", Role::kDecide),
        confirm_(context, "ConfirmShown", Role::kDecide),
        report_(context, "GetActionReport", Role::kRead) {
    context.view.OnErasure([this](const std::string& customer) { desk_.Erase(customer); });
    context.metrics.Add([this](MetricSink& sink) { Collect(sink); });
    const std::lock_guard lock(services_mutex);
    services[&context] = this;
  }

  ~ActionsService() override {
    const std::lock_guard lock(services_mutex);
    services.erase(&context_);
  }

  void Register(grpc::ServerBuilder& builder) override { builder.RegisterService(this); }
  bool ready() const override { return courier_.has_decisions(); }

  void Started() override {
    const auto always = [] { return true; };
    Run("decide-append", always, [this] { return courier_.Append(kStep); });
    Run("decide-policy", always, [this] { return courier_.ReadLearned(4 * kStep); });
    // Which decisions belong to erased customers is known only once the view has loaded.
    Run(
        "decide-follow", [this] { return courier_.has_knowledge() && context_.view.ready(); },
        [this] { return courier_.ReadDecisions(kStep); });
    Run("decide-learn", [this] { return courier_.has_decisions(); }, [this] { return learner_.Step(kStep).status(); });
    // Apart from the others, so that callers are answered in time however long those wait on the log.
    tidier_ = std::jthread([this] {
      while (context_.lifetime.Sleep(kStep)) desk_.Tidy();
      desk_.Close();
    });
  }

  Reactor* Decide(Call* call, const v1::DecideRequest* request, v1::DecideResponse* response) override {
    return Begin(decide_, *call, [&](Desk::Done done) { desk_.Decide(*request, *response, std::move(done)); });
  }
  Reactor* BatchDecide(Call* call, const v1::BatchDecideRequest* request, v1::BatchDecideResponse* response) override {
    return Begin(batch_, *call, [&](Desk::Done done) { desk_.Decide(*request, *response, std::move(done)); });
  }
  Reactor* Reward(Call* call, const v1::RewardRequest* request, v1::RewardResponse* response) override {
    return Begin(reward_, *call, [&](Desk::Done done) { desk_.Reward(*request, *response, std::move(done)); });
  }
  Reactor* ConfirmShown(Call* call, const v1::ConfirmShownRequest* request,
                        v1::ConfirmShownResponse* response) override {
    return Begin(confirm_, *call, [&](Desk::Done done) { desk_.Confirm(*request, *response, std::move(done)); });
  }
  Reactor* GetActionReport(Call* call, const v1::GetActionReportRequest* request,
                           v1::GetActionReportResponse* response) override {
    return Begin(report_, *call, [&](const Desk::Done& done) { done(Report(request->campaign(), *response)); });
  }

  absl::Status Report(const std::string& campaign, v1::GetActionReportResponse& response) const {
    if (!courier_.has_knowledge()) return absl::UnavailableError("the scorer is still loading what was learned");
    const std::shared_ptr<const Knowledge> knowledge = desk_.knowledge();
    if (!campaign.empty()) RETURN_IF_ERROR(knowledge->Named(campaign).status());
    const std::shared_ptr<const Model> model = context_.view.Now()->model;
    for (const Knowledge::Entry& known : knowledge->campaigns) {
      if (campaign.empty() || known.campaign->name == campaign)
        *response.add_campaigns() = ReportOn(known, model.get());
    }
    return absl::OkStatus();
  }

 private:
  // The call is finished by whichever thread settles it, so that none waits.
  static Reactor* Begin(Method& method, Call& call, absl::FunctionRef<void(Desk::Done)> body) {
    Reactor* reactor = call.DefaultReactor();
    Desk::Done done = [&method, reactor, start = Method::Clock::now()](const absl::Status& status) {
      reactor->Finish(method.Finish(start, status));
    };
    if (const auto caller = method.Admit(call); caller.ok()) {
      body(std::move(done));
    } else {
      done(caller.status());
    }
    return reactor;
  }

  void Run(const std::string& name, std::function<bool()> can_start, std::function<absl::Status()> step) {
    const auto gated = [this, can_start = std::move(can_start), step = std::move(step)] {
      if (can_start()) return step();
      context_.lifetime.Sleep(10);
      return absl::OkStatus();
    };
    loops_.emplace_back(name, context_.lifetime, context_.metrics, gated, false);
  }

  void Collect(MetricSink& sink) const {
    ReportCounts(desk_.counts(), sink);
    v1::GetActionReportResponse response;
    Report("", response).IgnoreError();
    for (const v1::CampaignReport& campaign : response.campaigns()) ReportCampaign(campaign, sink);
  }

  ScorerContext& context_;
  ViewCustomers customers_;
  Desk desk_;
  Courier courier_;
  Worker learner_;
  Method decide_;
  Method batch_;
  Method reward_;
  Method confirm_;
  Method report_;
  std::list<Loop> loops_;
  std::jthread tidier_;
};

const bool kRegistered = RegisterScorerPart([](ScorerContext& context) -> absl::StatusOr<std::unique_ptr<ScorerPart>> {
  const Settings& settings = context.settings;
  RETURN_IF_ERROR(context.log.EnsureTopics(DecisionTopics(settings.pipeline.topics()).Specs(settings.actions)));
  return std::make_unique<ActionsService>(context);
});

}  // namespace
}  // namespace segue::bandit

namespace segue {

absl::StatusOr<v1::GetActionReportResponse> ActionReport(const ScorerContext& context) {
  const std::lock_guard lock(bandit::services_mutex);
  v1::GetActionReportResponse response;
  RETURN_IF_ERROR(bandit::services.at(&context)->Report("", response));
  return response;
}

}  // namespace segue
