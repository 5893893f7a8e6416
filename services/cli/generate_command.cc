#include <iostream>
#include <map>
#include <string>

#include "base/status.h"
#include "cli/command.h"
#include "cli/output.h"
#include "synth/generator.h"

namespace segue {
namespace {

constexpr size_t kBytesPerWrite = 1 << 16;

class GenerateCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    segue::Declare(table_, options_);
    table_.Choice("format", json_, {{"csv", false}, {"jsonl", true}}, "CSV with a header, or JSON Lines.");
    table_.Flag("groups", groups_, "In place of events, write each customer's planted group at the end, as CSV.");
    for (const SettingsTable::Entry& entry : table_.entries()) {
      if (entry.accepts == "true or false") {
        flags.Add("--" + entry.key, switches_[entry.key], entry.help);
      } else {
        flags.Add("--" + entry.key, values_[entry.key] = entry.show(), entry.help + " It is " + entry.accepts + ".");
      }
    }
    flags.Example("segue generate --business salon --customers 5000 --scenario split > salon.csv");
  }

  absl::Status Run() override {
    for (const auto& [key, value] : values_) RETURN_IF_ERROR(table_.Set(key + "=" + value));
    for (const auto& [key, on] : switches_) RETURN_IF_ERROR(table_.Set(key + (on ? "=true" : "=false")));
    if (options_.change_day >= options_.days)
      return absl::InvalidArgumentError("--change-day must be less than --days");
    Generator generator(options_);
    groups_ ? WriteGroups(generator) : WriteEvents(generator);
    return absl::OkStatus();
  }

 private:
  void WriteGroups(const Generator& generator) const {
    const Timestamp end = options_.first_day() + options_.days * kDay;
    std::cout << "customer_id,group\n";
    for (int customer = 0; customer < options_.customers; ++customer) {
      std::cout << SynthCustomerId(customer) << ',' << generator.GroupName(generator.GroupOf(customer, end)) << '\n';
    }
  }

  // Stops early if standard output fails, which the caller reports.
  void WriteEvents(Generator& generator) const {
    if (!json_) std::cout << kSynthCsvHeader << '\n';
    ProgressLine progress("Generating");
    std::string text;
    for (int day = 1; !generator.done() && std::cout; ++day) {
      for (const SynthEvent& event : generator.NextDay()) {
        json_ ? AppendJson(event, text) : AppendCsv(event, text);
        text += '\n';
        if (text.size() < kBytesPerWrite) continue;
        std::cout << text;
        text.clear();
      }
      progress.Update(static_cast<double>(day) / options_.days);
    }
    std::cout << text;
  }

  SynthOptions options_;
  bool json_ = false;
  bool groups_ = false;
  SettingsTable table_;
  // By key, as given on the command line.
  std::map<std::string, std::string> values_;
  std::map<std::string, bool> switches_;
};

const bool kRegistered = RegisterCommand<GenerateCommand>(
    "generate", CommandGroup::kFiles, "Write a made-up shop's or salon's events to standard output");

}  // namespace
}  // namespace segue
