// Runs the production ledgers and trainer over windows that the study chooses, which need not be of equal length.
#include <absl/strings/str_split.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "bridge/call.h"
#include "features/compute.h"
#include "train/algorithms.h"
#include "train/preprocess.h"
#include "train/trainer.h"

namespace segue::bridge {
namespace {

using Snapshots = std::vector<std::shared_ptr<const Snapshot>>;

// The purchases `customer`, `time`, `order` and `amount`. Customers are numbered from zero.
std::vector<Ledger> LedgersOf(const Call& call, const Calendar& calendar) {
  const auto customers = call.Vector<size_t>("customer");
  const auto times = call.Vector<Timestamp>("time");
  const auto orders = call.Vector<uint64_t>("order");
  const auto amounts = call.Vector<double>("amount");
  std::vector<Ledger> ledgers(std::ranges::max(customers) + 1);
  for (size_t row = 0; row < customers.size(); ++row) {
    const Event event{
        .time = times[row], .amount = std::llround(amounts[row] * kMoneyUnit), .order = 2 * orders[row] + 1};
    for (const Fact& fact : FactsOf(event, calendar)) ledgers[customers[row]].Add(fact);
  }
  return ledgers;
}

// One between each two `cuts`, of at most `sample` customers.
Snapshots SnapshotsOf(const Call& call) {
  const Calendar calendar;
  const std::vector<Ledger> ledgers = LedgersOf(call, calendar);
  const auto hash = [](size_t customer) { return MixHash(0, customer); };
  std::vector<size_t> by_hash(ledgers.size());
  std::iota(by_hash.begin(), by_hash.end(), 0);
  std::ranges::sort(by_hash, {}, hash);
  std::vector<Timestamp> since(ledgers.size());
  std::ranges::transform(by_hash, since.begin(), [&](size_t customer) { return ledgers[customer].CustomerSince(); });

  const auto cuts = call.Vector<Timestamp>("cuts");
  const size_t sample = std::min<size_t>(call.Number("sample"), ledgers.size());
  Snapshots snapshots;
  for (size_t i = 1; i < cuts.size(); ++i) {
    Snapshot snapshot{.start = cuts[i - 1], .end = cuts[i]};
    snapshot.rows.reserve(sample);
    for (size_t place = 0; place < by_hash.size(); ++place) {
      if (since[place] >= snapshot.end || ++snapshot.customers > sample) continue;
      const size_t customer = by_hash[place];
      snapshot.rows.push_back(
          SnapshotRowOf(hash(customer), ledgers[customer], snapshot.start, AsOf::Before(snapshot.end), calendar));
    }
    snapshots.push_back(std::make_shared<Snapshot>(std::move(snapshot)));
  }
  return snapshots;
}

// KEY=VALUE, separated by spaces.
TrainOptions OptionsOf(const std::string& settings) {
  TrainOptions options;
  SettingsTable table;
  Declare(table, options);
  for (const std::string& setting : std::vector<std::string>(absl::StrSplit(settings, ' '))) {
    if (const absl::Status status = table.Set(setting); !status.ok()) throw std::invalid_argument(status.ToString());
  }
  return options;
}

using Columns = std::map<std::string, std::vector<double>>;

// What is undefined becomes NaN.
void Record(const Trainer::Step& step, const v1::Segmenter& in_force, Columns& columns) {
  const auto put = [&](const char* name, double value, bool defined = true) {
    columns[name].push_back(defined ? value : NAN);
  };
  const auto put_silhouette = [&](const char* name, const v1::Score& score) {
    put(name, score.silhouette(), score.has_silhouette());
  };
  const v1::Verdict& verdict = step.verdicts.front();
  put_silhouette("incumbent", verdict.incumbent());
  put_silhouette("deployed", verdict.deployed());
  put("incumbent_new", verdict.incumbent().new_silhouette(), verdict.incumbent().has_new_silhouette());
  put("incumbent_returning", verdict.incumbent().returning_silhouette(),
      verdict.incumbent().has_returning_silhouette());
  put("smallest_share", verdict.deployed().smallest_share());
  put_silhouette("hindsight_kept", verdict.hindsight().kept());
  put_silhouette("hindsight_candidate", verdict.hindsight().candidate());

  const bool judged = verdict.candidates_size() > 0;
  const v1::Contender& contender = judged ? verdict.candidates(0) : v1::Contender::default_instance();
  put("triggered", verdict.trigger().fired());
  put("fitted", verdict.fitted());
  put("judged", judged);
  put("accepted", verdict.accepted());
  put_silhouette("candidate", contender.score());
  put("ari", contender.ari(), judged);
  put("med", contender.med(), judged);
  put("nmed", contender.nmed(), judged);
  put("drift_alarm", verdict.drift_alarm(), verdict.drift_size() > 0);

  put("customers", verdict.customers());
  put("new_customers", verdict.new_customers());
  put("returning_customers", verdict.returning_customers());
  put("inactive_customers", verdict.inactive_customers());
  put("silhouette_sample", verdict.silhouette_sample());
  for (const char* figure : {"k", "threshold"}) put(figure, FigureOf(in_force, figure).value_or(NAN));
  put("fit_seconds", step.seconds.fit);
  put("judge_seconds", step.seconds.judge);
  put("drift_seconds", step.seconds.drift);
}

// Runs a trainer for each line of `tracks`. Batch 0 is the first `initial` windows together; each later window is one
// more. Returns a row for each track and batch.
void Replay(Call& call) {
  const Snapshots snapshots = call.Timed([&] { return SnapshotsOf(call); });
  const size_t initial = call.Number("initial");
  const std::vector<std::string> tracks = absl::StrSplit(call.Text("tracks"), '\n');
  Columns columns;
  for (size_t track = 0; track < tracks.size(); ++track) {
    Trainer trainer(OptionsOf(tracks[track]));
    v1::Segmenter in_force;
    for (size_t closed = initial; closed <= snapshots.size(); ++closed) {
      const auto start = std::chrono::steady_clock::now();
      const Trainer::Step step = trainer.CloseWindow(History(snapshots).first(closed));
      columns["close_seconds"].push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      if (!step.deployed.empty()) in_force = step.deployed.back().segmenter();
      columns["track"].push_back(track);
      columns["batch"].push_back(closed - initial);
      Record(step, in_force, columns);
    }
  }
  for (const auto& [name, values] : columns) call.Return(name, values);
}

// The points that a trainer with these `settings` sees in each window, as window0, window1 and so on.
void Points(Call& call) {
  const Snapshots snapshots = SnapshotsOf(call);
  const TrainOptions options = Resolved(OptionsOf(call.Text("settings")));
  const Axes axes = ReferenceAxes(History(snapshots).first(call.Number("initial")), nullptr, options);
  for (size_t i = 0; i < snapshots.size(); ++i) {
    call.Return("window" + std::to_string(i),
                TrainingPoints(axes, PooledCustomers(History(snapshots).subspan(i, 1), options)));
  }
}

}  // namespace

Functions Exported() { return {{"replay", Replay}, {"points", Points}}; }

}  // namespace segue::bridge
