#include "report/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "report/json.h"
#include "report/page.h"

namespace segue {
namespace {

template <typename T>
std::span<const T> Recent(const std::vector<T>& items) {
  return std::span(items).last(std::min<size_t>(48, items.size()));
}

void Outline(const v1::Model& model, v1::Model& out) {
  out.set_version(model.version());
  out.set_effective_at_ms(model.effective_at_ms());
  out.set_algorithm(model.algorithm());
  out.set_cause(model.cause());
  out.set_segmenter_version(model.segmenter_version());
  out.set_moved_share(model.moved_share());
  *out.mutable_lineage() = model.lineage();
  *out.mutable_segments() = model.segments();
  for (v1::Segment& segment : *out.mutable_segments()) segment.clear_profile();
}

// A verdict describes the segments in force anew, so its profiles may be fresher than the model's own.
void Complete(const v1::Model& model, const std::vector<v1::Verdict>& verdicts, v1::Model& out) {
  const bool fresher = !verdicts.empty() && verdicts.back().model_version() == model.version() &&
                       verdicts.back().segments_size() == model.segments_size();
  *out.mutable_notices() = fresher ? verdicts.back().notices() : model.notices();
  *out.mutable_population() = model.population();
  *out.mutable_score() = fresher ? verdicts.back().deployed() : model.score();
  *out.mutable_explanation() = model.explanation();
  for (int index = 0; index < model.segments_size(); ++index) {
    *out.mutable_segments(index)->mutable_profile() =
        (fresher ? verdicts.back().segments(index) : model.segments(index)).profile();
  }
}

void Outline(const v1::Verdict& verdict, v1::Verdict& out) {
  constexpr int kCandidates = 3;
  out = verdict;
  out.clear_trigger();
  out.clear_hindsight();
  out.clear_notices();
  out.clear_segments();
  while (out.candidates_size() > kCandidates) out.mutable_candidates()->RemoveLast();
  for (v1::FeatureDrift& drift : *out.mutable_drift()) {
    drift.clear_wasserstein();
    drift.clear_kullback_leibler();
  }
}

}  // namespace

v1::GetHistoryResponse RecentHistory(const Chronicle& chronicle) {
  v1::GetHistoryResponse history;
  for (const auto& model : Recent(chronicle.models)) Outline(model->proto(), *history.add_models());
  if (const auto model = chronicle.current())
    Complete(model->proto(), chronicle.verdicts, *history.mutable_models()->rbegin());
  for (const v1::Verdict& verdict : Recent(chronicle.verdicts)) Outline(verdict, *history.add_verdicts());
  for (const v1::AuditEntry& entry : Recent(chronicle.audit)) *history.add_audit() = entry;
  return history;
}

std::string ReportJson(const v1::GetHistoryResponse& history, const Census& census) {
  std::vector<std::string> sizes, moves;
  sizes.reserve(census.sizes.size());
  moves.reserve(census.moves.size());
  for (const auto& [segment, count] : census.sizes) sizes.push_back(fmt::format(R"("{}":{})", segment, count));
  for (const auto& [move, count] : census.moves)
    moves.push_back(fmt::format(R"({{"from":{},"to":{},"count":{}}})", move.first, move.second, count));
  return fmt::format(
      R"({{"as_of":"{}","window_ms":{},"customers":{},"sizes":{{{}}},"earlier_version":{},"moves":[{}],"history":{}}})",
      FormatTime(census.as_of), census.calendar.window(), census.customers, fmt::join(sizes, ","),
      census.earlier_model ? census.earlier_model->version() : 0, fmt::join(moves, ","), ToJson(history));
}

Census FollowCustomers(const Replay& replay) {
  Census census(replay.chronicle(), replay.as_of(), replay.options().calendar);
  const std::vector<Replay::Customer>& customers = replay.Customers();
  const size_t followed = std::min<size_t>(customers.size(), Census::kFollowed);
  for (size_t index = 0; index < followed; ++index)
    census.Follow(*customers[index * customers.size() / followed].ledger);
  return census;
}

void WriteReport(const Replay& replay, Census census, const std::map<SegmentId, int64_t>& sizes, std::ostream& out) {
  census.sizes = sizes;
  for (const auto& [segment, count] : sizes) census.customers += count;
  out << RenderPage(fmt::format(R"({{"report":{}}})", ReportJson(RecentHistory(replay.chronicle()), census)));
}

}  // namespace segue
