#include <iostream>

#include "base/status.h"
#include "cli/file_flags.h"
#include "cli/output.h"
#include "cli/settings_flags.h"
#include "replay/tables.h"

namespace segue {
namespace {

class SegmentCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    files_.Declare(flags);
    flags.Add("--out DIR", out_, "Where to write segments.csv and report.html", true);
    settings_.Declare(flags);
    flags.Example("segue segment orders.csv --out results");
  }

  absl::Status Run() override {
    ASSIGN_OR_RETURN(const Settings settings, settings_.Load());
    ASSIGN_OR_RETURN(const EventFiles files, files_.Read(settings));
    ASSIGN_OR_RETURN(const auto replay, Replay::Run(files.events, settings.pipeline, settings.train));
    RETURN_IF_ERROR(replay->Describe());
    return WriteOutputFile(out_, "segments.csv", [&](std::ostream& out) { WriteSegments(*replay, out); });
  }

 private:
  FileFlags files_;
  SettingsFlags settings_;
  std::string out_;
};

const bool kRegistered = RegisterCommand<SegmentCommand>("segment", CommandGroup::kFiles,
                                                         "Segment the customers in some files, with no server");

}  // namespace
}  // namespace segue
