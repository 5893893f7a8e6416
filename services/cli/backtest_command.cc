#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>

#include "base/status.h"
#include "cli/file_flags.h"
#include "cli/output.h"
#include "cli/settings_flags.h"
#include "replay/tables.h"

namespace segue {
namespace {

constexpr const char* kPolicies[] = {"static", "periodic", "always", "incremental", "quality-only", "reward"};

absl::StatusOr<std::unique_ptr<Replay>> RunReplay(const EventFiles& files, const Settings& settings,
                                                  const std::string& doing) {
  ProgressLine progress(doing);
  return Replay::Run(
      files.events, settings.pipeline, settings.train, [&](double share) { progress.Update(share); }, !files.has_ids);
}

class BacktestCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    files_.Declare(flags);
    flags.Add("--out DIR", out_, "Where to write assignments.csv, verdicts.csv and the rest", true);
    flags.Add("--compare", compare_, "Also replay under every gate policy, and write policies.csv");
    settings_.Declare(flags);
    flags.Example("segue backtest orders.csv --out results --set window=14d --compare");
  }

  absl::Status Run() override {
    ASSIGN_OR_RETURN(const Settings settings, settings_.Load());
    ASSIGN_OR_RETURN(const EventFiles files, files_.Read(settings));
    ASSIGN_OR_RETURN(const auto replay, RunReplay(files, settings, "Replaying"));
    const Chronicle& chronicle = replay->chronicle();
    RETURN_IF_ERROR(
        WriteOutputFile(out_, "assignments.csv", [&](std::ostream& out) { WriteAssignments(*replay, out); }));
    RETURN_IF_ERROR(WriteOutputFile(out_, "segments.csv", [&](std::ostream& out) { WriteSegments(*replay, out); }));
    RETURN_IF_ERROR(WriteOutputFile(out_, "verdicts.csv", [&](std::ostream& out) { WriteVerdicts(chronicle, out); }));
    RETURN_IF_ERROR(WriteOutputFile(out_, "verdicts.jsonl", [&](std::ostream& out) {
      for (const v1::Verdict& verdict : chronicle.verdicts) out << ToJson(verdict) << '\n';
    }));
    RETURN_IF_ERROR(WriteOutputFile(out_, "models.jsonl", [&](std::ostream& out) {
      for (const auto& model : chronicle.models) out << ToJson(model->proto()) << '\n';
    }));
    for (const v1::Verdict& verdict : chronicle.verdicts)
      std::cout << FormatTime(verdict.as_of_ms()) << "  " << verdict.sentence() << '\n';
    if (chronicle.verdicts.empty())
      std::cout << "No window closed within these events: try a shorter one, as in --set window=7d.\n";
    return compare_ ? Compare(files) : absl::OkStatus();
  }

 private:
  absl::Status Compare(const EventFiles& files) const {
    const auto cell = [](std::optional<double> value) { return value ? fmt::format("{:.4f}", *value) : ""; };
    std::vector<std::vector<std::string>> rows = {
        {"policy", "windows", "replacements", "silhouette", "foresight", "moved_per_window"}};
    for (const std::string policy : kPolicies) {
      ASSIGN_OR_RETURN(const Settings settings, settings_.Load({}, {"gate.policy=" + policy}));
      ASSIGN_OR_RETURN(const auto replay, RunReplay(files, settings, "Replaying under " + policy));
      const PolicyOutcome outcome = OutcomeOf(replay->chronicle());
      rows.push_back({policy, std::to_string(outcome.windows), std::to_string(outcome.replacements),
                      cell(outcome.silhouette), cell(outcome.foresight), cell(outcome.moved_per_window)});
    }
    std::cout << '\n' << FormatTable(rows);
    return WriteOutputFile(out_, "policies.csv", [&](std::ostream& out) {
      for (const auto& row : rows) out << fmt::format("{}\n", fmt::join(row, ","));
    });
  }

  FileFlags files_;
  SettingsFlags settings_;
  std::string out_;
  bool compare_ = false;
};

const bool kRegistered = RegisterCommand<BacktestCommand>(
    "backtest", CommandGroup::kFiles, "Replay files window by window, and show what the gate would have done");

}  // namespace
}  // namespace segue
