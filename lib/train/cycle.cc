#include "train/cycle.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/hash.h"
#include "numeric/summary.h"
#include "train/algorithms.h"
#include "train/change.h"
#include "train/draft.h"
#include "train/ground.h"
#include "train/names.h"
#include "train/notices.h"
#include "train/profiles.h"

namespace segue {
namespace {

// A model fitted on fewer customers is a stopgap, and gives way without a contest once they have doubled.
constexpr int64_t kStopgapCustomers = 200;
// A change is in the features of the candidates fitted as it shows, and in the outcomes of those a window later.
constexpr int64_t kUnsettledWindows = 2;
constexpr int kCostCalibrationFits = 4;
constexpr uint32_t kStaleNoticeWindows = 3;

// Adds its lifetime to a total.
class Stopwatch {
 public:
  explicit Stopwatch(double& total) : total_(total) {}
  ~Stopwatch() { total_ += seconds(); }
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  double& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

std::optional<double> QualityOf(const v1::Score& score) {
  return score.has_quality() ? std::optional(score.quality()) : std::nullopt;
}

// min(1, C / C_0.95), the unit being frozen after the first fits.
double NormalizedCost(double cost, const v1::TrainerState& memory) {
  std::vector<double> costs(memory.first_costs().begin(), memory.first_costs().end());
  std::ranges::sort(costs);
  const double unit = Quantile(costs, 0.95);
  return unit > 0 ? std::min(1.0, cost / unit) : 0;
}

}  // namespace

void ForgetCandidates(v1::TrainerState& memory) {
  memory.clear_candidates();
  memory.clear_loser();
  memory.clear_proposal();
  memory.clear_forgone_foresight();
}

Cycle::Cycle(History history, const TrainOptions& options, v1::TrainerState& memory, Catalog& catalog,
             Trainer::Step& step, bool closing)
    : history_(history),
      options_(options),
      memory_(memory),
      catalog_(catalog),
      step_(step),
      seed_(MixHash(options.seed, history.back()->end)),
      incumbent_(NeedsFirstModel() ? std::nullopt : std::optional(catalog.current()->segmenter())),
      fitted_ahead_(closing ? FitAhead() : std::future<std::vector<v1::Candidate>>()),
      exam_(history, incumbent_ ? &*incumbent_ : nullptr, options, seed_) {
  const Stopwatch stopwatch(step_.seconds.judge);
  if (incumbent_) marks_ = exam_.Mark(*incumbent_);
  with_foresight_ = exam_.Grade(std::array{&marks_});
}

bool Cycle::NeedsFirstModel() const {
  if (catalog_.current() == nullptr) return true;
  if (memory_.has_pin()) return false;
  const int64_t fitted_on = memory_.customers_at_deployment();
  const bool outgrown = fitted_on < kStopgapCustomers && history_.back()->customers >= 2 * fitted_on;
  const bool automatic = options_.gate.policy != Policy::kStatic && !options_.gate.manual_approval;
  return memory_.starting_over() || (outgrown && automatic);
}

void Cycle::CloseWindow(v1::Verdict& verdict) {
  exam_.Count(verdict);
  {
    const Stopwatch stopwatch(step_.seconds.drift);
    changed_ = MeasureDrift(history_, options_, verdict);
  }
  bool fits_for_next_window = false;
  if (!incumbent_) {
    if (!DeployUncontested(v1::Model::CAUSE_FIRST)) return;
    verdict.set_ruling(v1::RULING_FIRST_MODEL);
    verdict.set_accepted(true);
    verdict.set_fitted(1);
  } else {
    memory_.set_windows(memory_.windows() + 1);
    ScoreInHindsight(verdict);
    std::vector<v1::Candidate> waiting(memory_.candidates().begin(), memory_.candidates().end());
    // They may have been fitted under another policy, before a restart.
    if (options_.gate.policy == Policy::kStatic) waiting.clear();
    memory_.clear_candidates();
    if (options_.gate.form == GateForm::kTemporal) {
      Contest(std::move(waiting), verdict);
      fits_for_next_window = WantsCandidates(verdict);
    } else {
      std::vector<v1::Candidate> fitted;
      if (WantsCandidates(verdict)) fitted = FitCandidates();
      verdict.set_fitted(fitted.size());
      Contest(std::move(fitted), verdict);
    }
  }

  memory_.set_unsettled_windows(changed_ ? kUnsettledWindows : std::max<int64_t>(0, memory_.unsettled_windows() - 1));
  *verdict.mutable_deployed() = marks_.score;
  if (marks_.score.has_quality()) {
    memory_.set_previous_quality(marks_.score.quality());
    if (!memory_.has_initial_quality()) memory_.set_initial_quality(marks_.score.quality());
  }
  if (with_foresight_) verdict.set_outcome(std::string(OutcomeName(exam_.outcome())));
  verdict.set_geometry_fallback(options_.gate.quality == QualityMeasure::kBlend && !with_foresight_);
  if (options_.describe) KeepDescriptionTrue(verdict);
  // Last, since they may still be under way.
  if (!fits_for_next_window) return;
  const std::vector<v1::Candidate> fitted = FitCandidates();
  verdict.set_fitted(fitted.size());
  memory_.mutable_candidates()->Assign(fitted.begin(), fitted.end());
}

bool Cycle::Refit() { return DeployUncontested(v1::Model::CAUSE_REFIT); }

void Cycle::Refresh() {
  if (!incumbent_) {
    DeployUncontested(v1::Model::CAUSE_FIRST);
  } else if (options_.describe) {
    marks_.now = LabelNow(*Segmenter::FromProto(*incumbent_), exam_.snapshot());
    bool renamed = false;
    step_.deployed.push_back(catalog_.Deploy(Described(renamed), v1::Model::CAUSE_REFRESH, exam_.snapshot().end));
  }
}

// The default gate mostly keeps its model, so the next candidates are fitted against it on another core, meanwhile.
std::future<std::vector<v1::Candidate>> Cycle::FitAhead() const {
  const GateOptions& gate = options_.gate;
  const bool worth_trying = options_.algorithm == "auto" && gate.policy == Policy::kReward &&
                            gate.trigger == TriggerMode::kOff && gate.cost == CostMeasure::kWork;
  if (!incumbent_ || !worth_trying) return {};
  return std::async(std::launch::async,
                    [this, incumbent = *incumbent_] { return Fit(history_, &incumbent, options_, seed_); });
}

std::vector<v1::Candidate> Cycle::FitCandidates() {
  const Stopwatch stopwatch(step_.seconds.fit);
  std::vector<v1::Candidate> candidates =
      fitted_ahead_.valid() ? fitted_ahead_.get() : Fit(history_, incumbent_ ? &*incumbent_ : nullptr, options_, seed_);
  double dearest = 0;
  for (v1::Candidate& candidate : candidates) {
    if (options_.gate.cost == CostMeasure::kTime) candidate.set_cost(stopwatch.seconds());
    dearest = std::max(dearest, candidate.cost());
  }
  // A first fit includes the search for k, so it is no guide to the cost of later ones.
  if (incumbent_ && dearest > 0 && memory_.first_costs_size() < kCostCalibrationFits) memory_.add_first_costs(dearest);
  return candidates;
}

std::vector<Cycle::Entrant> Cycle::JudgeAll(std::vector<v1::Candidate> candidates, const GateRule& rule) {
  const Stopwatch stopwatch(step_.seconds.judge);
  std::vector<Entrant> entrants(candidates.size());
  std::vector<Exam::Marks*> rivals = {&marks_};
  for (size_t i = 0; i < candidates.size(); ++i) {
    entrants[i].marks = exam_.Mark(candidates[i].segmenter());
    entrants[i].candidate = std::move(candidates[i]);
    rivals.push_back(&entrants[i].marks);
  }
  with_foresight_ = exam_.Grade(rivals);
  if (!incumbent_) return entrants;
  for (auto& [candidate, marks, contender] : entrants) {
    contender = exam_.Compare(marks_, marks, with_foresight_);
    contender.set_algorithm(candidate.segmenter().algorithm());
    contender.set_variant(candidate.variant());
    contender.set_fitted_at_ms(candidate.fitted_at_ms());
    contender.set_cost(candidate.cost());
    contender.set_normalized_cost(NormalizedCost(candidate.cost(), memory_));
    contender = Judge(rule, marks_.score, std::move(contender));
  }
  std::ranges::stable_sort(entrants, RanksAbove, &Entrant::contender);
  return entrants;
}

bool Cycle::IsCalm() const {
  if (memory_.unsettled_windows() > 0) return false;
  // The candidates were fitted before this change, and the next ones will do better.
  if (changed_) return true;
  if (marks_.score.segments() < incumbent_->clusters()) return false;
  const Snapshot& snapshot = exam_.snapshot();
  const Level then{static_cast<double>(memory_.customers_at_deployment()), memory_.outcome_at_deployment()};
  const Level now{static_cast<double>(snapshot.customers), exam_.mean_outcome()};
  // A model is deployed a window after it is fitted.
  const double days = Days(snapshot.start - catalog_.current()->fitted_at_ms());
  return !LevelHasShifted(then, now, std::max(0.0, days), snapshot.rows.size());
}

void Cycle::Contest(std::vector<v1::Candidate> candidates, v1::Verdict& verdict) {
  // Window-local features may leave nobody to judge on.
  if (exam_.points().rows() == 0) candidates.clear();
  const auto forecasts = [](const v1::Candidate& candidate) { return candidate.segmenter().has_forecast(); };
  const Occasion occasion{.calm = IsCalm(),
                          .forgone = memory_.forgone_foresight(),
                          .young = std::cmp_less_equal(memory_.windows(), kYoungWindows),
                          .first_forecast = !incumbent_->has_forecast() && std::ranges::any_of(candidates, forecasts)};
  std::vector<Entrant> entrants = JudgeAll(std::move(candidates), RuleOf(options_.gate, occasion));
  *verdict.mutable_incumbent() = marks_.score;
  verdict.set_ruling(entrants.empty() ? v1::RULING_NO_CANDIDATE : entrants.front().contender.ruling());
  if (entrants.empty()) return;
  for (const Entrant& entrant : entrants) {
    v1::Contender& contender = *verdict.add_candidates() = entrant.contender;
    if (&entrant != &entrants.front() && contender.ruling() == v1::RULING_ACCEPTED) {
      contender.set_ruling(v1::RULING_OUTDONE);
    }
  }

  Entrant& best = entrants.front();
  if (with_foresight_)
    memory_.set_forgone_foresight(Forgone(memory_.forgone_foresight(), marks_.score, best.marks.score));
  const bool passed = verdict.ruling() == v1::RULING_ACCEPTED;
  if (passed && !memory_.has_pin() && options_.gate.manual_approval) {
    verdict.set_ruling(v1::RULING_AWAITING_APPROVAL);
    *memory_.mutable_proposal() = DraftOf(best);
    return;
  }
  if (passed && memory_.has_pin()) verdict.set_ruling(v1::RULING_PINNED);
  v1::Loser loser;
  loser.set_judged_at_ms(verdict.as_of_ms());
  if (verdict.ruling() == v1::RULING_ACCEPTED) {
    verdict.set_accepted(true);
    loser.set_replaced_version(catalog_.current()->version());
    Deploy(std::move(best), v1::Model::CAUSE_GATE);
  } else {
    *loser.mutable_rejected() = best.candidate.segmenter();
  }
  // A proposal, a loser and new candidates together could outgrow the saved state.
  if (!memory_.has_proposal()) *memory_.mutable_loser() = std::move(loser);
}

bool Cycle::DeployUncontested(v1::Model::Cause cause) {
  std::vector<v1::Candidate> candidates = FitCandidates();
  if (candidates.empty()) return false;
  const bool first = !incumbent_;
  if (first) candidates.resize(1);
  Entrant best = std::move(JudgeAll(std::move(candidates), RuleOf(options_.gate, {.calm = true})).front());
  // Refitting the very same data with no clear gain would move customers for the sake of a random seed.
  if (!first && catalog_.current()->fitted_at_ms() == best.candidate.fitted_at_ms() &&
      best.contender.ruling() != v1::RULING_ACCEPTED && best.contender.algorithm() == incumbent_->algorithm() &&
      (options_.k == 0 || options_.k == incumbent_->clusters())) {
    *best.candidate.mutable_segmenter() = *incumbent_;
    best.marks = marks_;
  }
  Deploy(std::move(best), cause);
  if (first) {
    memory_.set_starting_over(false);
    memory_.set_windows(0);
    memory_.clear_initial_quality();
    memory_.clear_previous_quality();
  }
  return true;
}

v1::Model Cycle::DraftOf(const Entrant& entrant) {
  const Stopwatch stopwatch(step_.seconds.describe);
  SegmentId last_id = memory_.last_segment_id();
  v1::Model model = Draft(entrant.candidate, exam_, entrant.marks, catalog_.current(), options_, seed_, last_id);
  memory_.set_last_segment_id(last_id);
  return model;
}

void Cycle::Deploy(Entrant entrant, v1::Model::Cause cause) {
  incumbent_ = entrant.candidate.segmenter();
  // Dropping it waits for it, so that comes last.
  const auto outdated_fit = std::exchange(fitted_ahead_, {});
  if (outdated_fit.valid()) fitted_ahead_ = FitAhead();
  step_.deployed.push_back(catalog_.Deploy(DraftOf(entrant), cause, exam_.snapshot().end));
  ForgetCandidates(memory_);
  memory_.set_customers_at_deployment(exam_.snapshot().customers);
  memory_.set_outcome_at_deployment(exam_.mean_outcome());
  memory_.set_stale_notices(0);
  marks_ = std::move(entrant.marks);
}

void Cycle::ScoreInHindsight(v1::Verdict& verdict) {
  if (!memory_.has_loser()) return;
  const Stopwatch stopwatch(step_.seconds.judge);
  const v1::Loser& loser = memory_.loser();
  const v1::Model* replaced = catalog_.Find(loser.replaced_version());
  if (replaced != nullptr || loser.has_rejected()) {
    Exam::Marks lost = exam_.Mark(replaced != nullptr ? replaced->segmenter() : loser.rejected());
    exam_.Grade(std::array{&marks_, &lost});
    v1::Hindsight& hindsight = *verdict.mutable_hindsight();
    hindsight.set_judged_at_ms(loser.judged_at_ms());
    hindsight.set_accepted(replaced != nullptr);
    *hindsight.mutable_kept() = hindsight.accepted() ? lost.score : marks_.score;
    *hindsight.mutable_candidate() = hindsight.accepted() ? marks_.score : lost.score;
    exam_.Grade(std::array{&marks_});
  }
  memory_.clear_loser();
}

bool Cycle::WantsCandidates(v1::Verdict& verdict) const {
  const auto initial = memory_.has_initial_quality() ? std::optional(memory_.initial_quality()) : std::nullopt;
  const auto previous = memory_.has_previous_quality() ? std::optional(memory_.previous_quality()) : std::nullopt;
  *verdict.mutable_trigger() = CheckTrigger(options_.gate, initial, previous, QualityOf(marks_.score));
  return FitsCandidates(options_.gate, memory_.windows(), verdict.trigger());
}

v1::Model Cycle::Described(bool& renamed) {
  const Stopwatch stopwatch(step_.seconds.describe);
  v1::Model model = *catalog_.current();
  *model.mutable_score() = marks_.score;
  ProfileSegments(exam_.snapshot(), marks_.now, marks_.before, model);
  SetNotices(exam_, marks_, seed_, model);
  const bool frozen = memory_.has_pin() || options_.gate.policy == Policy::kStatic;
  renamed = !frozen && NameSegments(model);
  return model;
}

void Cycle::KeepDescriptionTrue(v1::Verdict& verdict) {
  bool renamed = false;
  v1::Model model = verdict.accepted() ? *catalog_.current() : Described(renamed);
  *verdict.mutable_segments() = model.segments();
  *verdict.mutable_notices() = model.notices();
  const bool same_notices =
      std::ranges::equal(model.notices(), catalog_.current()->notices(), {}, &v1::Notice::kind, &v1::Notice::kind);
  const bool frozen = memory_.has_pin() || options_.gate.policy == Policy::kStatic;
  memory_.set_stale_notices(same_notices || frozen ? 0 : memory_.stale_notices() + 1);
  if (!renamed && memory_.stale_notices() < kStaleNoticeWindows) return;
  memory_.set_stale_notices(0);
  step_.deployed.push_back(catalog_.Deploy(std::move(model), v1::Model::CAUSE_REFRESH, exam_.snapshot().end));
}

}  // namespace segue
