#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <cstdlib>
#include <iostream>

#include "base/json.h"
#include "cli/connection.h"
#include "cli/output.h"
#include "segue/v1/operations.grpc.pb.h"

namespace segue {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string Measure(bool defined, double value) { return defined ? fmt::format("{:.3f}", value) : "-"; }

Rows ModelRows(const std::vector<v1::Model>& models) {
  Rows rows = {{"version", "in force from", "cause", "algorithm", "segments", "moved", "silhouette", "foresight"}};
  for (const v1::Model& model : models) {
    const std::string cause = absl::AsciiStrToLower(v1::Model::Cause_Name(model.cause()));
    const v1::Score& score = model.score();
    rows.push_back(
        {std::to_string(model.version()), FormatTime(model.effective_at_ms()), cause.substr(cause.find('_') + 1),
         model.algorithm(), std::to_string(model.segments_size()), fmt::format("{:.1f}%", 100 * model.moved_share()),
         Measure(score.has_silhouette(), score.silhouette()), Measure(score.has_foresight(), score.foresight())});
  }
  return rows;
}

std::string SegmentLabel(const v1::Model& model, uint32_t id) {
  const auto found = std::ranges::find(model.segments(), id, &v1::Segment::id);
  return fmt::format("{} {}", id, found == model.segments().end() ? "" : found->name());
}

class HistoryCommand : public Command {
 public:
  using Tabulate = Rows (*)(const v1::GetHistoryResponse&);

  explicit HistoryCommand(Tabulate tabulate) : tabulate_(tabulate) {}

  void Declare(Flags& flags) override {
    connection_.Declare(flags);
    flags.Add("--limit N", limit_, "How many of the latest to show");
    flags.Add("--json", json_, "Print the models, verdicts and commands in full, as JSON");
  }

  absl::Status Run() override {
    v1::GetHistoryRequest request;
    request.set_limit(static_cast<int>(std::clamp<int64_t>(limit_, 1, INT32_MAX)));
    ASSIGN_OR_RETURN(const auto history, connection_.Call<v1::Operations>(&v1::Operations::Stub::GetHistory, request));
    std::cout << (json_ ? ToJson(history) + "\n" : FormatTable(tabulate_(history)));
    return absl::OkStatus();
  }

 private:
  const Tabulate tabulate_;
  Connection connection_;
  int64_t limit_ = 100;
  bool json_ = false;
};

class CompareCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("VERSION", from_, "The earlier model");
    flags.Add("--with VERSION", to_, "The later one; the default is the model in force");
    connection_.Declare(flags);
  }

  absl::Status Run() override {
    v1::CompareModelsRequest request;
    request.set_from_version(from_);
    request.set_to_version(to_);
    ASSIGN_OR_RETURN(const auto comparison,
                     connection_.Call<v1::Operations>(&v1::Operations::Stub::CompareModels, request));
    Rows flows = {{"from", "to", "customers"}};
    for (const auto& flow : comparison.flows()) {
      flows.push_back({SegmentLabel(comparison.from(), flow.from_segment_id()),
                       SegmentLabel(comparison.to(), flow.to_segment_id()), WithCommas(flow.customers())});
    }
    std::cout << FormatTable(ModelRows({comparison.from(), comparison.to()})) << '\n'
              << FormatTable(flows)
              << fmt::format("\n{:.1f}% of {} customers are in another segment.\n", 100 * comparison.moved_share(),
                             WithCommas(comparison.customers()));
    return absl::OkStatus();
  }

 private:
  Connection connection_;
  int64_t from_ = 0;
  int64_t to_ = 0;
};

class ControlCommand : public Command {
 public:
  explicit ControlCommand(v1::Command::ActionCase action) : action_(action) {}

  void Declare(Flags& flags) override {
    if (action_ == v1::Command::kPin) flags.Add("--until DATE", text_, "Unpin at this event time, as in 2027-11-30");
    if (action_ == v1::Command::kRollBack)
      flags.Add("--version VERSION", number_, "The default is the segmentation before this one");
    if (action_ == v1::Command::kRename) {
      flags.Add("SEGMENT", number_, "The segment's id");
      flags.Add("NAME", text_, "Its new name; \"\" returns it to automatic naming");
    }
    connection_.Declare(flags);
  }

  absl::Status Run() override {
    v1::ControlRequest request;
    RETURN_IF_ERROR(Fill(*request.mutable_command()));
    const auto response = connection_.Call<v1::Operations>(&v1::Operations::Stub::Control, request, 5 * kMinute);
    if (absl::IsDeadlineExceeded(response.status())) {
      return absl::DeadlineExceededError(
          "no answer yet. A stored command is carried out once a consumer and a manager run: see `segue models audit`");
    }
    RETURN_IF_ERROR(response.status());
    const std::string message = PrintableText(response->result().message());
    if (!response->result().applied()) return absl::FailedPreconditionError(message);
    std::cout << message << '\n';
    return absl::OkStatus();
  }

 private:
  absl::Status Fill(v1::Command& command) const {
    if (number_ < 0 || number_ > UINT32_MAX)
      return absl::InvalidArgumentError(fmt::format("{} is no id or version", number_));
    if (const char* user = std::getenv("USER")) command.set_operator_(PrintableText(user));
    command.GetReflection()->MutableMessage(&command, v1::Command::descriptor()->FindFieldByNumber(action_));
    if (command.has_roll_back()) command.mutable_roll_back()->set_version(number_);
    if (command.has_rename()) {
      command.mutable_rename()->set_segment_id(number_);
      command.mutable_rename()->set_name(text_);
    }
    if (!command.has_pin() || text_.empty()) return absl::OkStatus();
    absl::Time until;
    if (!absl::ParseTime("%Y-%m-%d", text_, &until, nullptr) &&
        !absl::ParseTime(absl::RFC3339_full, text_, &until, nullptr)) {
      return absl::InvalidArgumentError(
          "--until takes a date such as 2027-11-30, or a time such as 2027-11-30T08:00:00Z");
    }
    command.mutable_pin()->set_until_ms(absl::ToUnixMillis(until));
    return absl::OkStatus();
  }

  const v1::Command::ActionCase action_;
  Connection connection_;
  int64_t number_ = 0;
  std::string text_;
};

Rows ListModels(const v1::GetHistoryResponse& history) {
  return ModelRows({history.models().begin(), history.models().end()});
}

Rows ListVerdicts(const v1::GetHistoryResponse& history) {
  Rows rows = {{"as of", "model", "verdict"}};
  for (const v1::Verdict& verdict : history.verdicts()) {
    rows.push_back({FormatTime(verdict.as_of_ms()), std::to_string(verdict.model_version()), verdict.sentence()});
  }
  return rows;
}

Rows ListAudit(const v1::GetHistoryResponse& history) {
  Rows rows = {{"issued", "operator", "applied", "result"}};
  for (const v1::AuditEntry& entry : history.audit()) {
    rows.push_back({FormatTime(entry.command().issued_at_ms()), entry.command().operator_(),
                    entry.applied() ? "yes" : "no", entry.message()});
  }
  return rows;
}

template <typename Made, typename Argument>
bool Register(const std::string& name, Argument argument, const std::string& summary) {
  return RegisterCommand(name, CommandGroup::kOperations, summary, std::make_unique<Made>(argument));
}

const bool kRegistered[] = {
    Register<HistoryCommand>("models", ListModels, "List the models; or compare, pin, roll back, rename or refit"),
    Register<HistoryCommand>("models verdicts", ListVerdicts, "List the gate's verdicts"),
    Register<HistoryCommand>("models audit", ListAudit, "List operators' commands and their results"),
    RegisterCommand<CompareCommand>("models compare", CommandGroup::kOperations,
                                    "Show where today's customers stand under two models"),
    Register<ControlCommand>("models refit", v1::Command::kRefit,
                             "Fit on the latest data and deploy without a contest"),
    Register<ControlCommand>("models pin", v1::Command::kPin, "Keep the model in force, whatever the gate finds"),
    Register<ControlCommand>("models unpin", v1::Command::kUnpin, "Let the gate replace the model again"),
    Register<ControlCommand>("models rollback", v1::Command::kRollBack, "Serve an earlier segmentation again"),
    Register<ControlCommand>("models rename", v1::Command::kRename, "Rename a segment"),
    Register<ControlCommand>("models approve", v1::Command::kApprove, "Deploy the candidate that awaits approval"),
    Register<ControlCommand>("models reject", v1::Command::kReject, "Discard the candidate that awaits approval"),
};

}  // namespace
}  // namespace segue
