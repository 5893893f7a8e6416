#include "replay/tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "input/csv_output.h"
#include "view/segments_csv.h"

namespace segue {
namespace {

void FlushIfLarge(std::string& text, std::ostream& out) {
  if (text.size() < 1 << 20) return;
  out << text;
  text.clear();
}

std::string Cell(bool defined, double value) { return defined ? fmt::format("{:.6g}", value) : ""; }

std::string ScoreCells(const v1::Score& score) {
  return Cell(score.has_silhouette(), score.silhouette()) + "," + Cell(score.has_foresight(), score.foresight());
}

class Mean {
 public:
  void Add(bool defined, double value) {
    sum_ += defined ? value : 0;
    count_ += defined;
  }
  std::optional<double> value() const { return count_ ? std::optional(sum_ / count_) : std::nullopt; }

 private:
  double sum_ = 0;
  int count_ = 0;
};

}  // namespace

void WriteSegments(const Replay& replay, std::ostream& out) {
  const Calendar& calendar = replay.options().calendar;
  const Model* model = replay.chronicle().current().get();
  const AsOf as_of = AsOf::Through(replay.as_of());
  std::string text = SegmentsCsvHeader();
  for (const auto& [id, ledger] : replay.Customers()) {
    const Placement placement = SegmentOf(model, *ledger, as_of, calendar);
    AppendSegmentsCsvRow(id, model, placement.assignment.segment, placement.rfm, FeaturesOf(*ledger, as_of, calendar),
                         as_of.time, text);
    FlushIfLarge(text, out);
  }
  out << text;
}

void WriteAssignments(const Replay& replay, std::ostream& out) {
  const Calendar& calendar = replay.options().calendar;
  const std::vector<Replay::Customer> customers = replay.Customers();
  std::vector<Timestamp> since;
  since.reserve(customers.size());
  for (const Replay::Customer& customer : customers) since.push_back(customer.ledger->CustomerSince());
  std::string text = "as_of,customer_id,segment_id,previous_model_segment_id,model_version\n";
  const Timestamp first = since.empty() ? kLatestTime : std::ranges::min(since);
  for (int64_t window = calendar.WindowOf(first); calendar.WindowEnd(window) <= replay.clock().clock(); ++window) {
    const AsOf close = AsOf::Before(calendar.WindowEnd(window));
    const auto model = replay.chronicle().InForceAt(close.time);
    const auto previous = replay.chronicle().InForceAt(calendar.WindowStart(window));
    const std::string time = FormatTime(close.time) + ",";
    const std::string version = model ? fmt::format(",{}\n", model->version()) : ",\n";
    for (size_t i = 0; i < customers.size(); ++i) {
      if (since[i] >= close.cut) continue;
      const auto segment_under = [&](const std::shared_ptr<const Model>& chosen) {
        return chosen
                   ? std::to_string(SegmentOf(chosen.get(), *customers[i].ledger, close, calendar).assignment.segment)
                   : "";
      };
      const std::string segment = segment_under(model);
      text += time;
      AppendCsvText(customers[i].id, text);
      text.append(",").append(segment).append(",").append(previous == model ? segment : segment_under(previous)) +=
          version;
      FlushIfLarge(text, out);
    }
  }
  out << text;
}

void WriteVerdicts(const Chronicle& chronicle, std::ostream& out) {
  std::string text =
      "as_of,accepted,ruling,model_version,customers,drift_alarm,incumbent_silhouette,incumbent_foresight,"
      "candidate,candidate_silhouette,candidate_foresight,ari,med,nmed,keep_reward,update_reward,sentence\n";
  for (const v1::Verdict& verdict : chronicle.verdicts) {
    const bool contested = !verdict.candidates().empty();
    const v1::Contender& best = contested ? verdict.candidates(0) : v1::Contender::default_instance();
    text += fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{},", FormatTime(verdict.as_of_ms()),
                        verdict.accepted(), v1::Ruling_Name(verdict.ruling()), verdict.model_version(),
                        verdict.customers(), verdict.drift_alarm(), ScoreCells(verdict.incumbent()), best.algorithm(),
                        ScoreCells(best.score()), Cell(contested, best.ari()), Cell(contested, best.med()),
                        Cell(contested, best.nmed()), Cell(best.has_keep_reward(), best.keep_reward()),
                        Cell(best.has_update_reward(), best.update_reward()));
    AppendCsvText(verdict.sentence(), text);
    text += '\n';
  }
  out << text;
}

PolicyOutcome OutcomeOf(const Chronicle& chronicle) {
  PolicyOutcome outcome{.windows = static_cast<int>(chronicle.verdicts.size())};
  Mean silhouette, foresight;
  for (const v1::Verdict& verdict : chronicle.verdicts) {
    silhouette.Add(verdict.incumbent().has_silhouette(), verdict.incumbent().silhouette());
    foresight.Add(verdict.incumbent().has_foresight(), verdict.incumbent().foresight());
    if (!verdict.accepted() || verdict.incumbent_version() == 0) continue;
    ++outcome.replacements;
    if (const auto model = chronicle.WithVersion(verdict.model_version())) {
      outcome.moved_per_window += model->proto().moved_share() / outcome.windows;
    }
  }
  outcome.silhouette = silhouette.value();
  outcome.foresight = foresight.value();
  return outcome;
}

}  // namespace segue
