#include <fmt/format.h>

#include <iostream>
#include <map>

#include "cli/connection.h"
#include "cli/output.h"
#include "common/rpc.h"
#include "segue/v1/operations.grpc.pb.h"

namespace segue {
namespace {

std::string TimeOrNone(bool has, const google::protobuf::Timestamp& time) {
  return has ? FormatTime(ToMillis(time)) : "none yet";
}

class StatusCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    connection_.Declare(flags);
    flags.Add("--json", json_, "Print it as JSON");
  }

  absl::Status Run() override {
    ASSIGN_OR_RETURN(const auto status,
                     connection_.Call<v1::Operations>(&v1::Operations::Stub::GetStatus, v1::GetStatusRequest()));
    if (json_) {
      std::cout << ToJson(status) << '\n';
      return absl::OkStatus();
    }
    std::string rejects;
    for (const auto& [code, count] : std::map<std::string, int64_t>(status.rejects().begin(), status.rejects().end())) {
      rejects += fmt::format("{}{} {}", rejects.empty() ? "" : ", ", WithCommas(count), code);
    }
    std::cout << FormatTable({
        {"Scorer", status.ready()
                       ? fmt::format("ready, in step with the consumer {:.1f} s ago", status.staleness_ms() / 1e3)
                       : "loading"},
        {"Customers", WithCommas(status.customers())},
        {"Model", (status.model_version() ? fmt::format("version {}", status.model_version()) : "none yet") +
                      (status.manager_behind() ? "; the manager has work waiting" : "")},
        {"Events",
         fmt::format("{} applied, {} duplicates, {} of erased customers; {} came late", WithCommas(status.applied()),
                     WithCommas(status.duplicates()), WithCommas(status.blocked()), WithCommas(status.late()))},
        {"Rejects", rejects.empty() ? "none" : rejects},
        {"As of", TimeOrNone(status.has_as_of(), status.as_of())},
        {"Clock", TimeOrNone(status.has_clock(), status.clock())},
        {"Next close", TimeOrNone(status.has_next_close(), status.next_close())},
        {"Held back by", status.holding()},
    });
    std::vector<std::vector<std::string>> sources = {{"input", "lag", "time", "state"}};
    for (const auto& source : status.sources()) {
      sources.push_back({fmt::format("{}[{}]", source.topic(), source.partition()), WithCommas(source.lag()),
                         TimeOrNone(source.has_time(), source.time()), source.idle() ? "idle" : "active"});
    }
    if (sources.size() > 1) std::cout << '\n' << FormatTable(sources);
    for (const std::string& alarm : status.alarms()) std::cout << "\nAlarm: " << alarm << '\n';
    return absl::OkStatus();
  }

 private:
  Connection connection_;
  bool json_ = false;
};

const bool kRegistered = RegisterCommand<StatusCommand>("status", CommandGroup::kOperations,
                                                        "Show the lag, the clock, and what is holding it back");

}  // namespace
}  // namespace segue
