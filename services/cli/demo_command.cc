#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>
#include <grpcpp/create_channel.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <future>
#include <iostream>

#include "base/random.h"
#include "base/status.h"
#include "cli/command.h"
#include "cli/output.h"
#include "common/rpc.h"
#include "node/node.h"
#include "scorer/census.h"
#include "segue/v1/actions.grpc.pb.h"
#include "segue/v1/ingestion.grpc.pb.h"
#include "store/event_pack.h"
#include "synth/generator.h"

namespace segue {
namespace {

constexpr SynthOptions kShop = {
    .customers = 4000, .days = 600, .seed = 1, .scenario = SynthOptions::Scenario::kNewGroup, .change_day = 450};
constexpr int kDaysPerStep = 7;

constexpr int kCampaignStartDay = 150;
constexpr int kOffersPerStep = 400;
constexpr double kMarginPerOrder = 40;
// By planted group: the one offer that works on it. The bandit is never told.
constexpr std::string_view kWinningOffers[] = {"reminder", "voucher", "upgrade", "voucher", "reminder", "upgrade"};
constexpr double kUsualResponse = 0.04;
constexpr double kWinningResponse = 0.30;

bandit::Campaign DemoCampaign() {
  bandit::Campaign campaign{.name = "weekly-offer", .cooldown = 5 * kDay, .reward = bandit::RewardSource::kExplicit};
  campaign.actions.insert(campaign.actions.end(), {{.name = "reminder", .cost = 0.3},
                                                   {.name = "voucher", .cost_if_used = 10},
                                                   {.name = "upgrade", .cost_if_used = 5}});
  return campaign;
}

// `wanted`, or any free port if it is a port of 127.0.0.1 that is taken.
std::string FreeAddress(const std::string& wanted) {
  const absl::StatusOr<Address> parsed = Address::Parse(wanted);
  if (!parsed.ok() || parsed->host != "127.0.0.1") return wanted;
  const sockaddr_in address = {AF_INET, htons(parsed->port), {htonl(INADDR_LOOPBACK)}};
  const int probe = socket(AF_INET, SOCK_STREAM, 0), on = 1;
  setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const bool free = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  close(probe);
  return free ? wanted : "127.0.0.1:0";
}

// Plays the shop's own systems: it sends orders and asks for offers over the public API, and prints what Segue decides.
class Shop {
 public:
  explicit Shop(Scorer& scorer)
      : view_(scorer.context().view),
        channel_(grpc::CreateChannel(scorer.address().ToString(), grpc::InsecureChannelCredentials())) {}

  absl::Status Trade(Duration length, const Lifetime& lifetime) {
    const Timestamp start = WallTime();
    while (!generator_.done()) {
      RETURN_IF_ERROR(SendOrders());
      PrintNewVerdicts();
      if (day_ >= kCampaignStartDay) RETURN_IF_ERROR(MakeOffers());
      if (!lifetime.Sleep(start + length * day_ / kShop.days - WallTime())) return absl::CancelledError();
    }
    PrintSegments();
    RETURN_IF_ERROR(PrintCampaign());
    return absl::OkStatus();
  }

 private:
  template <typename Service, typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Service::Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                                const Request& request) {
    grpc::ClientContext call;
    Response response;
    RETURN_IF_ERROR(FromGrpc((Service::NewStub(channel_).get()->*method)(&call, request, &response)));
    return response;
  }

  absl::Status SendOrders() {
    v1::IngestRequest request;
    request.set_wait(true);
    EventPacker packer;
    for (const int end = day_ + kDaysPerStep; day_ < end && !generator_.done(); ++day_) {
      for (const SynthEvent& event : generator_.NextDay()) packer.Add(ToEvent(event, SynthIds(event)));
      if (!packer.empty()) request.add_packs(packer.Take());
    }
    // Now and then a till forgets the time, which gives the console some rejects to show.
    if (random_.Below(20) == 0) request.add_events()->set_customer_id(SynthCustomerId(random_.Below(kShop.customers)));
    return Call<v1::Ingestion>(&v1::Ingestion::Stub::Ingest, request).status();
  }

  absl::Status MakeOffers() {
    std::vector<uint32_t> customers;
    v1::BatchDecideRequest batch;
    for (int draw = 0; draw < kOffersPerStep; ++draw) {
      const uint32_t customer = random_.Below(kShop.customers);
      if (!view_.ledgers().Lookup(SynthCustomerId(customer), *view_.Now()).found) continue;
      customers.push_back(customer);
      batch.add_requests()->set_customer_id(SynthCustomerId(customer));
    }
    ASSIGN_OR_RETURN(const auto offers, Call<v1::Actions>(&v1::Actions::Stub::BatchDecide, batch));
    // Sent together, the rewards share their waits for the disk.
    std::vector<std::future<absl::Status>> rewards;
    for (int index = 0; index < offers.decisions_size(); ++index) {
      const v1::DecideResponse& offer = offers.decisions(index);
      const int group = generator_.GroupOf(customers[index], offer.decided_at_ms());
      const double response = offer.action() == kWinningOffers[group] ? kWinningResponse : kUsualResponse;
      if (offer.reason() != v1::DecideResponse::REASON_DECIDED || random_.Uniform() >= response) continue;
      v1::RewardRequest reward;
      reward.set_decision_id(offer.decision_id());
      reward.set_outcome(kMarginPerOrder);
      rewards.push_back(std::async(std::launch::async, [this, reward] {
        return Call<v1::Actions>(&v1::Actions::Stub::Reward, reward).status();
      }));
    }
    for (auto& reward : rewards) RETURN_IF_ERROR(reward.get());
    return absl::OkStatus();
  }

  void PrintNewVerdicts() {
    std::string text;
    view_.Inspect([&](const View::State& state) {
      for (; printed_ < state.chronicle.verdicts.size(); ++printed_) {
        const v1::Verdict& verdict = state.chronicle.verdicts[printed_];
        const char* outcome = verdict.accepted()             ? "ACCEPTED"
                              : verdict.candidates().empty() ? "no contest"
                                                             : "rejected";
        text += fmt::format("{:.10}  {}{}\n    {}\n", FormatTime(verdict.as_of_ms()), outcome,
                            verdict.drift_alarm() ? ", DRIFT" : "", verdict.sentence());
      }
    });
    std::cout << text << std::flush;
  }

  void PrintSegments() const {
    const std::shared_ptr<const Moment> moment = view_.Now();
    std::vector<std::vector<std::string>> rows = {{"id", "segment", "customers"}};
    for (const auto& [id, customers] : CountSegments(view_, *moment))
      rows.push_back({std::to_string(id), moment->model->NameOf(id), WithCommas(customers)});
    std::cout << "\nThe segments now:\n" << FormatTable(rows);
  }

  absl::Status PrintCampaign() {
    ASSIGN_OR_RETURN(const auto report,
                     Call<v1::Actions>(&v1::Actions::Stub::GetActionReport, v1::GetActionReportRequest()));
    const v1::CampaignReport& campaign = report.campaigns(0);
    std::vector<std::vector<std::string>> rows = {{"segment", "best offer"}};
    for (const v1::LearnedRow& row : campaign.table()) {
      if (row.segment_id() != kNoSegment) rows.push_back({row.segment_name(), row.best_action()});
    }
    const v1::IntervalEstimate& lift = campaign.lift().reward();
    std::cout << fmt::format(
        "\nWhat the bandit learned from {} offers:\n{}Lift over the control group: {:+.2f} an offer (95%: {:+.2f} to "
        "{:+.2f}).\n",
        WithCommas(campaign.closed()), FormatTable(rows), lift.value(), lift.low(), lift.high());
    return absl::OkStatus();
  }

  const View& view_;
  const std::shared_ptr<grpc::Channel> channel_;
  Generator generator_{kShop};
  Random random_{kShop.seed};
  int day_ = 0;
  size_t printed_ = 0;
};

class DemoCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--seconds N", seconds_, "How long the shop's history takes to stream; 0 is as fast as possible");
    flags.Add("--grpc HOST:PORT", grpc_, "Where to serve gRPC, if the port is free");
    flags.Add("--http HOST:PORT", http_, "Where to serve HTTP, if the port is free");
  }

  absl::Status Run() override {
    if (seconds_ < 0 || seconds_ > 86'400) return absl::InvalidArgumentError("--seconds must be from 0 to 86400");
    Lifetime& lifetime = Lifetime::OfProcess();
    std::error_code error;
    std::string folder = std::filesystem::temp_directory_path(error) / "segue-demo-XXXXXX";
    if (error || !mkdtemp(folder.data())) return absl::UnavailableError("cannot make a temporary folder: check TMPDIR");
    const absl::Cleanup remove = [&] { std::filesystem::remove_all(folder, error); };

    const auto node = Node::Start(DemoSettings(folder), {true, true, true}, lifetime);
    if (!node.ok()) return absl::IsCancelled(node.status()) ? absl::OkStatus() : node.status();
    const std::string console = (*node)->HttpUrl() + "/", grpc = (*node)->scorer()->address().ToString();
    std::cout << fmt::format(
                     "Streaming {} days of a generated shop with {} customers. A new kind of customer arrives from "
                     "{:.10}.\nWatch it in the console: {}\n\n",
                     kShop.days, WithCommas(kShop.customers), FormatTime(kShop.start + kShop.change_day * kDay),
                     console)
              << std::flush;
    const absl::Status traded = Shop(*(*node)->scorer()).Trade(seconds_ * kSecond, lifetime);
    if (lifetime.stopping()) return lifetime.Wait();
    RETURN_IF_ERROR(traded);
    std::cout << fmt::format(
                     "\nThe console is at {0}\nTry: {1} get c17 --to {2}\n     {1} decide c17 --to {2}\n"
                     "Still serving. Ctrl-C stops it, and deletes the demo's data.\n",
                     console, program_invocation_name, grpc)
              << std::flush;
    return lifetime.Wait();
  }

 private:
  // Takes nothing from the environment, which might point made-up customers at a real broker.
  Settings DemoSettings(const std::string& folder) const {
    Settings settings;
    settings.server.data = folder;
    settings.server.log_level = "warning";
    settings.server.grpc = FreeAddress(grpc_);
    settings.server.http = FreeAddress(http_);
    settings.actions.campaigns = {DemoCampaign()};
    settings.actions.configured = true;
    settings.actions.clock = bandit::DecisionClock::kEvents;
    return settings;
  }

  int64_t seconds_ = 45;
  std::string grpc_ = ServerOptions().grpc;
  std::string http_ = ServerOptions().http;
};

const bool kRegistered = RegisterCommand<DemoCommand>("demo", CommandGroup::kServices,
                                                      "Stream a generated shop through Segue, and serve it");

}  // namespace
}  // namespace segue
