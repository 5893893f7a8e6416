#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "input/record_decoder.h"
#include "pipeline/deployment.h"
#include "pipeline/options.h"
#include "pipeline/source_time.h"
#include "pipeline/stage.h"
#include "store/event_pack.h"
#include "store/stored.h"

namespace segue {

// Decodes input records and packs their events by customer shard, which frees the rest of the pipeline from the
// producer's keys and partitions. It tells the clock how far each input partition has come.
class Router : public Stage {
 public:
  // Reads the ingest topic and the user's `input_topics`.
  Router(PipelineOptions options, std::vector<std::string> input_topics, RecordDecoder decoder, HomeCurrency currency);

  std::string Group() const override { return topics_.Named("route"); }
  std::vector<std::string> Inputs() const override;
  bool TrimsInput(const Partition& input) const override { return input == topics_.ingest(); }
  std::vector<Partition> Assign(const Position& input, Timestamp wall) override;
  void Revoke(const Partition& input) override { sources_.erase(input); }
  absl::Status Process(const Batch& batch, Timestamp wall, Output& output) override;
  absl::Status Flush(Timestamp wall, Output& output) override;
  std::string Note(const Partition& input) const override { return sources_.at(input).time.Save(); }

  // For a replay, which need not pack its events: the next empty pack on the ingest topic stands for these.
  void Lend(std::span<const Event> events) { lent_.push_back(events); }

 private:
  struct Source {
    SourceTime time;
    Timestamp last_record_wall = kNever;
    bool has_news = false;
    // Since the last flush.
    wire::Progress progress;
    std::map<int64_t, int64_t> window_events;
  };
  // What routing one batch needs at hand.
  struct Pass {
    const Partition& from;
    Source& source;
    Timestamp wall;
    Output& output;
    Timestamp window_start = 0;
    Timestamp window_end = 0;
    int64_t* window_events = nullptr;
  };

  absl::Status RouteRaw(const Record& record, Pass& pass);
  absl::Status RouteIngested(const Record& record, Pass& pass);
  void Route(const Event& event, Pass& pass);
  void Pack(const Event& event, Pass& pass);
  void Reject(std::string_view reason, std::string reject, Pass& pass);
  void SendPack(int shard, Output& output);
  void Report(const Partition& partition, Source& source, Timestamp wall, Output& output);

  const PipelineOptions options_;
  const Topics topics_;
  const std::vector<std::string> input_topics_;
  RecordDecoder decoder_;
  HomeCurrency currency_;
  std::map<Partition, Source> sources_;
  std::vector<EventPacker> packs_;
  std::vector<bool> pack_has_history_;
  std::vector<Event> events_;
  std::deque<std::span<const Event>> lent_;
};

}  // namespace segue
