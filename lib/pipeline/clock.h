#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "pipeline/options.h"
#include "pipeline/stage.h"
#include "store/stored.h"

namespace segue {

// The one place that decides what time it is. It follows the routers' reports and writes its decisions, as ticks, to
// every shard behind the events that led to them, so that recovery repeats them.
class Clock : public Stage {
 public:
  Clock(PipelineOptions options, std::vector<std::string> input_topics);

  std::string Group() const override { return topics_.Named("clock"); }
  std::vector<std::string> Inputs() const override { return {topics_.progress().topic}; }
  bool TrimsInput(const Partition& /*input*/) const override { return true; }
  std::vector<Partition> Assign(const Position& input, Timestamp wall) override;
  absl::Status Restore(const Batch& batch) override;
  void Revoke(const Partition& /*input*/) override {}
  std::vector<std::string> WantsEnds(Timestamp wall) override;
  void ObserveEnds(const std::string& topic, const std::vector<OffsetRange>& partitions) override;
  absl::Status Process(const Batch& batch, Timestamp wall, Output& output) override;
  absl::Status Flush(Timestamp wall, Output& output) override;

 private:
  struct Pace {
    Timestamp wall = kNever;
    Timestamp latest = kNever;
    int64_t late_events = 0;
  };
  // What is known only of this run. Forgetting it merely makes the clock wait a little longer.
  struct Watch {
    std::map<Partition, Timestamp> last_record;
    std::set<std::string> topics_seen;
    Timestamp ends_asked = kNever;
    bool ends_are_fresh = false;
    std::deque<std::pair<Timestamp, Timestamp>> latest_by_wall;
    Timestamp last_history = kNever;
    Timestamp last_late = kNever;
    Timestamp last_tick = kNever;
    Pace pace;
    std::vector<std::string> refits;
    bool unsaved = false;
  };

  wire::Source& SourceOf(const std::string& topic, int partition);
  void Take(const wire::Progress& progress, Timestamp wall);
  void NoteClosed(int64_t window, int64_t events);
  void FindIdleSources(Timestamp wall);
  void FollowWallClock(Timestamp wall);
  void CreditIdleSources(Timestamp wall);
  Timestamp SlowestTime() const;
  std::vector<int64_t> CloseWindows();
  bool HistoryHasStopped(Timestamp wall) const;
  bool HistoryOnlyTrickles(Timestamp wall);
  bool Settles(Timestamp wall);
  bool NeedsRebuild() const;
  wire::Tick ReclosingTick(wire::Tick::Purpose purpose) const;
  void Send(wire::Tick tick, Timestamp wall, Output& output);
  void Save(Timestamp wall, Output& output);

  const PipelineOptions options_;
  const Topics topics_;
  std::vector<std::string> source_topics_;
  wire::ClockState state_;
  Watch watch_;
};

}  // namespace segue
