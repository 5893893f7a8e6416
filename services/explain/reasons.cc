#include "explain/reasons.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "numeric/distance.h"
#include "train/explanations.h"
#include "train/feature_wording.h"

namespace segue {
namespace {

constexpr size_t kMaxReasons = 3;
constexpr double kLeastWeight = 0.05;
constexpr double kNarrowMargin = 0.1;

const v1::SegmentRule& RuleOf(const Model& model, SegmentId segment) {
  const auto& rules = model.proto().explanation().rules();
  const auto found = std::ranges::find(rules, segment, &v1::SegmentRule::segment_id);
  return found == rules.end() ? v1::SegmentRule::default_instance() : *found;
}

v1::SegmentMatch Match(const Model& model, SegmentId segment, const Features& features) {
  const v1::SegmentRule& rule = RuleOf(model, segment);
  v1::SegmentMatch match;
  match.set_segment_id(segment);
  match.set_segment_name(model.NameOf(segment));
  match.set_rule(rule.text());
  for (const v1::RuleCondition& condition : rule.conditions()) {
    v1::ConditionMatch& checked = *match.add_conditions();
    *checked.mutable_condition() = condition;
    if (const auto feature = FeatureNamed(condition.feature())) checked.set_value(features[*feature]);
    checked.set_met(Meets(features, condition));
  }
  match.set_meets_rule(!rule.text().empty() && std::ranges::all_of(match.conditions(), &v1::ConditionMatch::met));
  return match;
}

// For each customer, how much nearer the segment is than the runner-up, in squared distance.
std::vector<double> Leads(const Model& model, const Model::Assignment& assignment,
                          std::span<const Features> customers) {
  const Matrix points = model.segmenter().Place(customers);
  const Matrix& prototypes = model.segmenter().prototypes();
  std::vector<double> leads(points.rows());
  for (size_t row = 0; row < points.rows(); ++row) {
    float own = INFINITY;
    float other = INFINITY;
    for (size_t prototype = 0; prototype < prototypes.rows(); ++prototype) {
      const SegmentId segment = model.proto().segments(model.proto().segmenter().labels(prototype)).id();
      if (segment != assignment.segment && segment != assignment.runner_up) continue;
      float& nearest = segment == assignment.segment ? own : other;
      nearest = std::min(nearest, SquaredDistance(points.row(row), prototypes.row(prototype)));
    }
    leads[row] = other - own;
  }
  return leads;
}

std::vector<v1::Reason> Reasons(const Model& model, const Model::Assignment& assignment, const Features& features) {
  const auto& typical = RuleOf(model, assignment.segment).typical();
  const auto& rival = RuleOf(model, assignment.runner_up).typical();
  if (typical.size() != kFeatureCount || rival.size() != kFeatureCount) return {};

  // The customer with each feature in turn swapped, and last as they are.
  std::vector<Features> variants(kFeatureCount + 1, features);
  for (int feature = 0; feature < kFeatureCount; ++feature) variants[feature][feature] = rival[feature];
  const std::vector<double> leads = Leads(model, assignment, variants);
  double total = 0;
  for (const double lead : leads) total += std::max(0.0, leads.back() - lead);

  std::vector<v1::Reason> reasons;
  for (int feature = 0; feature < kFeatureCount; ++feature) {
    const double loss = leads.back() - leads[feature];
    if (loss <= kLeastWeight * total) continue;
    v1::Reason& reason = reasons.emplace_back();
    reason.set_feature(std::string(kFeatureNames[feature]));
    reason.set_value(features[feature]);
    reason.set_segment_typical(typical[feature]);
    reason.set_runner_up_typical(rival[feature]);
    reason.set_weight(loss / total);
  }
  std::ranges::stable_sort(reasons, std::greater(), &v1::Reason::weight);
  reasons.resize(std::min(reasons.size(), kMaxReasons));
  return reasons;
}

std::string Sentence(const v1::ExplainResponse& response) {
  const std::string& name = response.segment().segment_name();
  if (!response.has_runner_up()) return fmt::format("In \"{}\", the only segment.", name);
  std::string text =
      fmt::format("In \"{}\"{} \"{}\".", name,
                  response.margin() < kNarrowMargin ? ", but on the border with" : ". The next nearest is",
                  response.runner_up().segment_name());
  std::vector<std::string> contrasts;
  for (const v1::Reason& reason : response.reasons()) {
    contrasts.push_back(Contrast(*FeatureNamed(reason.feature()), reason.value(), reason.runner_up_typical()));
  }
  if (!contrasts.empty()) text += fmt::format(" Against a typical customer there: {}.", fmt::join(contrasts, "; "));
  return text;
}

}  // namespace

void ExplainAssignment(const Model& model, const Features& features, v1::ExplainResponse& response) {
  const Model::Assignment assignment = model.Assign(features);
  *response.mutable_segment() = Match(model, assignment.segment, features);
  response.set_margin(assignment.margin);
  if (assignment.runner_up != kNoSegment) {
    *response.mutable_runner_up() = Match(model, assignment.runner_up, features);
    for (v1::Reason& reason : Reasons(model, assignment, features)) *response.add_reasons() = std::move(reason);
  }
  response.set_sentence(Sentence(response));
}

}  // namespace segue
