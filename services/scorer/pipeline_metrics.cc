#include <absl/strings/ascii.h>

#include <map>

#include "common/rpc.h"
#include "scorer/status.h"

// The state of the whole pipeline is in the log, so every scorer can report it, whichever process did the work.
namespace segue {
namespace {

double Seconds(Timestamp time) { return static_cast<double>(time) / kSecond; }

void ReportStatus(const v1::GetStatusResponse& status, MetricSink& sink) {
  sink.Gauge("customers", "Customers that the scorer holds.", status.customers());
  sink.Gauge("scorer_staleness_seconds", "Time since the scorer last knew itself in step with the consumer.",
             Seconds(status.staleness_ms()));
  if (status.has_as_of())
    sink.Gauge("as_of_timestamp_seconds", "The event time that answers are as of.", Seconds(ToMillis(status.as_of())));
  if (status.has_clock())
    sink.Gauge("clock_timestamp_seconds", "The event time through which windows are closed.",
               Seconds(ToMillis(status.clock())));
  sink.Gauge("feed_live", "1 once events have arrived as they happened.", status.live());
  sink.Gauge("feed_dead", "1 while a live feed is silent far beyond its habit.", status.dead_feed());
  sink.Gauge("manager_behind", "1 while the manager has windows or commands left to handle.", status.manager_behind());
  // A reason's series starts at its first reject, which a rate cannot see. Their sum is there from the start.
  int64_t rejected = 0;
  for (const auto& [code, count] : status.rejects()) {
    sink.Counter("rejects_total", "Input records that could not be used.", count, {{"reason", code}});
    rejected += count;
  }
  for (const auto& [result, count] : {std::pair("applied", status.applied()),
                                      {"duplicate", status.duplicates()},
                                      {"blocked", status.blocked()},
                                      {"rejected", rejected}}) {
    sink.Counter("events_total", "Input events, by what became of them.", count, {{"result", result}});
  }
  sink.Counter("late_events_total", "Events that arrived after their window had closed.", status.late());
  std::map<std::string, int64_t> lags;
  for (const auto& source : status.sources()) lags[source.topic()] += source.lag();
  for (const auto& [topic, lag] : lags)
    sink.Gauge("input_lag_records", "Input records not yet routed.", lag, {{"topic", topic}});
  sink.Counter("bad_records_total", "Records of the models topic that were passed over.", status.bad_records());
}

void ReportModels(const Chronicle& chronicle, MetricSink& sink) {
  const std::shared_ptr<const Model> model = chronicle.current();
  sink.Gauge("model_version", "The model in force; 0 before the first.", model ? model->version() : 0);
  std::map<int, int64_t> rulings = {{v1::RULING_ACCEPTED, 0}};
  for (const v1::Verdict& verdict : chronicle.verdicts) ++rulings[verdict.ruling()];
  for (const auto& [ruling, count] : rulings) {
    const std::string name = absl::AsciiStrToLower(v1::Ruling_Name(static_cast<v1::Ruling>(ruling)));
    sink.Counter("verdicts_total", "The gate's verdicts.", count, {{"ruling", name.substr(name.find('_') + 1)}});
  }
  if (!model || chronicle.verdicts.empty()) return;
  const v1::Verdict& last = chronicle.verdicts.back();
  sink.Gauge("model_pinned", "1 if the model was pinned at the last window's close.", last.pinned());
  if (last.deployed().has_silhouette())
    sink.Gauge("model_silhouette", "The model's silhouette on the last window.", last.deployed().silhouette());
  if (last.deployed().has_foresight())
    sink.Gauge("model_foresight", "The share of the last window's outcome that the segments explained.",
               last.deployed().foresight());
  for (const v1::FeatureDrift& drift : last.drift()) {
    sink.Gauge("feature_drift", "The Kolmogorov-Smirnov distance over the last window.", drift.kolmogorov_smirnov(),
               {{"feature", drift.feature()}});
  }
  sink.Gauge("drift_alarm", "1 if any feature drifted in the last window.", last.drift_alarm());
  for (const v1::Segment& segment : model->proto().segments()) {
    const auto fresher = std::ranges::find(last.segments(), segment.id(), &v1::Segment::id);
    const bool use_verdict = last.model_version() == model->version() && fresher != last.segments().end();
    sink.Gauge("segment_share", "Each segment's share of customers at the last window's close.",
               use_verdict ? fresher->share() : segment.share(),
               {{"segment_id", std::to_string(segment.id())}, {"name", segment.name()}});
  }
}

const bool kRegistered = RegisterScorerPart([](ScorerContext& context) -> absl::StatusOr<std::unique_ptr<ScorerPart>> {
  context.metrics.Add([&context](MetricSink& sink) {
    // Counters would otherwise fall to zero while a restarted scorer loads.
    if (!context.view.ready()) return;
    ReportStatus(PipelineStatus(context), sink);
    context.view.Inspect([&](const View::State& state) { ReportModels(state.chronicle, sink); });
  });
  return std::make_unique<ScorerPart>();
});

}  // namespace
}  // namespace segue
