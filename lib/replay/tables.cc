#include "replay/tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "input/csv_output.h"
#include "view/segments_csv.h"

namespace segue {
namespace {

// Writes what append(row, text) makes of each row, in order. Blocks of rows are made side by side.
void WriteRows(size_t rows, std::ostream& out, absl::FunctionRef<void(size_t, std::string&)> append) {
  constexpr size_t kBlock = 8192;
  std::vector<std::string> texts(ThreadCount());
  for (size_t first = 0; first < rows; first += kBlock * texts.size()) {
    const size_t blocks = std::min(texts.size(), (rows - first + kBlock - 1) / kBlock);
    InParallel(blocks, [&](size_t block) {
      std::string text = std::move(texts[block]);
      text.clear();
      const size_t start = first + block * kBlock;
      for (size_t row = start; row < std::min(start + kBlock, rows); ++row) append(row, text);
      texts[block] = std::move(text);
    });
    for (size_t block = 0; block < blocks; ++block) out << texts[block];
  }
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

SegmentSizes WriteSegments(const Replay& replay, std::ostream& out) {
  const Calendar& calendar = replay.options().calendar;
  const Model* model = replay.chronicle().current().get();
  const AsOf as_of = AsOf::Through(replay.as_of());
  const std::vector<Replay::Customer>& customers = replay.Customers();
  std::vector<SegmentId> segments(customers.size());
  out << SegmentsCsvHeader();
  WriteRows(customers.size(), out, [&](size_t i, std::string& text) {
    if (i + 8 < customers.size()) __builtin_prefetch(customers[i + 8].ledger);
    if (i + 4 < customers.size()) customers[i + 4].ledger->Prefetch();
    const auto& [id, ledger] = customers[i];
    const Placement placement = SegmentOf(model, *ledger, as_of, calendar);
    segments[i] = placement.assignment.segment;
    AppendSegmentsCsvRow(id, model, segments[i], placement.rfm, FeaturesOf(*ledger, as_of, calendar), as_of.time, text);
  });
  SegmentSizes sizes;
  for (const SegmentId segment : segments) ++sizes[segment];
  return sizes;
}

void WriteAssignments(const Replay& replay, std::ostream& out) {
  const Calendar& calendar = replay.options().calendar;
  const std::vector<Replay::Customer>& customers = replay.Customers();
  std::vector<Timestamp> since;
  since.reserve(customers.size());
  for (const Replay::Customer& customer : customers) since.push_back(customer.ledger->CustomerSince());
  out << "as_of,customer_id,segment_id,previous_model_segment_id,model_version\n";
  const Timestamp first = since.empty() ? kLatestTime : std::ranges::min(since);
  for (int64_t window = calendar.WindowOf(first); calendar.WindowEnd(window) <= replay.clock().clock(); ++window) {
    const AsOf close = AsOf::Before(calendar.WindowEnd(window));
    const auto model = replay.chronicle().InForceAt(close.time);
    const auto previous = replay.chronicle().InForceAt(calendar.WindowStart(window));
    const std::string time = FormatTime(close.time) + ",";
    const std::string version = model ? fmt::format(",{}\n", model->version()) : ",\n";
    WriteRows(customers.size(), out, [&](size_t i, std::string& text) {
      if (since[i] >= close.cut) return;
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
    });
  }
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
