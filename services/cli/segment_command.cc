#include <fmt/format.h>
#include <malloc.h>

#include <future>
#include <iostream>
#include <latch>

#include "base/pages.h"
#include "base/parallel.h"
#include "base/status.h"
#include "cli/file_flags.h"
#include "cli/output.h"
#include "cli/settings_flags.h"
#include "replay/tables.h"
#include "report/report.h"

namespace segue {
namespace {

// Each window needs buffers of the same sizes again, and fresh pages cost more than the work done in them.
void KeepFreedMemory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
  mallopt(M_TOP_PAD, 16 << 20);
  // Threads that are alive together each get an arena, which later threads inherit with the hint left on it.
  const size_t arenas = ThreadCount() + 5;
  std::latch all_started(static_cast<ptrdiff_t>(arenas));
  InParallel(arenas, [&](size_t) {
    std::vector<char> heap;
    heap.reserve(31 << 20);
    PreferHugePages(heap);
    all_started.arrive_and_wait();
  });
#endif
}

absl::StatusOr<std::unique_ptr<Replay>> Segment(const EventFiles& files, const Settings& settings) {
  ProgressLine progress("Segmenting");
  ASSIGN_OR_RETURN(auto replay, Replay::Run(
                                    files.events, settings.pipeline, settings.train,
                                    [&](double share) { progress.Update(share); }, !files.has_ids));
  RETURN_IF_ERROR(replay->Describe());
  return replay;
}

std::string Describe(const Replay& replay, const SegmentSizes& sizes) {
  const auto model = replay.chronicle().current();
  const auto customers = std::ssize(replay.Customers());
  std::vector<std::vector<std::string>> rows{{"id", "segment", "customers", "share"}};
  for (const auto& [segment, size] : sizes) {
    const bool placed = model && segment != kNoSegment;
    rows.push_back({placed ? std::to_string(segment) : "", placed ? std::string(model->NameOf(segment)) : "(none)",
                    WithCommas(size), fmt::format("{:.1f}%", 100.0 * size / customers)});
  }
  std::string text =
      fmt::format("{} customers as of {}\n{}", WithCommas(customers), FormatTime(replay.as_of()), FormatTable(rows));
  for (const v1::Notice& notice : (model ? model->proto() : v1::Model::default_instance()).notices())
    text += "Note: " + notice.text() + "\n";
  if (replay.clock().peak() > replay.as_of()) {
    text += fmt::format(
        "Note: Events after {} were left out. They are too few to believe, dated up to {} after a long gap.\n",
        FormatTime(replay.as_of()), FormatTime(replay.clock().peak()));
  }
  return text;
}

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
    KeepFreedMemory();
    ASSIGN_OR_RETURN(const EventFiles files, files_.Read(settings));
    ASSIGN_OR_RETURN(std::unique_ptr<Replay> replay, Segment(files, settings));
    std::future<Census> census = std::async(std::launch::async, FollowCustomers, std::cref(*replay));
    SegmentSizes sizes;
    RETURN_IF_ERROR(
        WriteOutputFile(out_, "segments.csv", [&](std::ostream& out) { sizes = WriteSegments(*replay, out); }));
    RETURN_IF_ERROR(WriteOutputFile(out_, "report.html",
                                    [&](std::ostream& out) { WriteReport(*replay, census.get(), sizes, out); }));
    std::cout << Describe(*replay, sizes) << fmt::format("Wrote segments.csv and report.html in {}\n", out_);
    // Freeing every ledger would only cost time, just before the process ends.
    [[maybe_unused]] static const Replay* volatile const kept = replay.release();
    return absl::OkStatus();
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
