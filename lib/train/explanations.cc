#include "train/explanations.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "explain/forest.h"
#include "explain/pca.h"
#include "explain/rules.h"
#include "model/model.h"
#include "numeric/rows.h"
#include "train/feature_wording.h"
#include "train/preprocess.h"

namespace segue {
namespace {

constexpr size_t kHeldOutOneIn = 5;
constexpr size_t kFewestToHoldOut = 10;

std::string RuleText(const std::vector<Condition>& conditions) {
  std::vector<std::string> phrases;
  std::array<bool, kFeatureCount> described{};
  for (const Condition& first : conditions) {
    if (std::exchange(described[first.column], true)) continue;
    std::optional<double> over;
    std::optional<double> at_most;
    for (const auto& [column, above, threshold] : conditions) {
      if (column != first.column) continue;
      if (above) over = std::max(threshold, over.value_or(threshold));
      if (!above) at_most = std::min(threshold, at_most.value_or(threshold));
    }
    phrases.push_back(DescribeRange(static_cast<Feature>(first.column), over, at_most));
  }
  return phrases.empty() ? "any customer" : absl::StrJoin(phrases, "; ");
}

void AddMedians(const Matrix& features, const Labels& labels, v1::Explanation& explanation) {
  std::vector<std::vector<float>> groups(explanation.rules_size());
  for (size_t feature = 0; feature < kFeatureCount; ++feature) {
    for (size_t row = 0; row < labels.size(); ++row) groups[labels[row]].push_back(features(row, feature));
    for (size_t label = 0; label < groups.size(); ++label) {
      const auto middle = groups[label].begin() + groups[label].size() / 2;
      std::ranges::nth_element(groups[label], middle);
      explanation.mutable_rules(label)->add_typical(*middle);
      groups[label].clear();
    }
  }
}

void AddRules(const Matrix& features, const Labels& labels, const std::vector<SegmentId>& ids, int max_conditions,
              v1::Explanation& explanation) {
  const std::vector<Rule> rules = FindRules(features, labels, max_conditions);
  for (size_t label = 0; label < rules.size(); ++label) {
    v1::SegmentRule& rule = *explanation.add_rules();
    rule.set_segment_id(ids[label]);
    rule.set_text(RuleText(rules[label].conditions));
    rule.set_precision(rules[label].precision);
    rule.set_recall(rules[label].recall);
    for (const auto& [column, above, threshold] : rules[label].conditions) {
      v1::RuleCondition& condition = *rule.add_conditions();
      condition.set_feature(std::string(kFeatureNames[column]));
      condition.set_above(above);
      condition.set_threshold(threshold);
    }
  }
}

Matrix RowRange(const Matrix& matrix, size_t first, size_t count) {
  Matrix range(count, matrix.cols());
  std::copy_n(matrix.row(first).data(), range.size(), range.data());
  return range;
}

void AddSurrogate(const Matrix& features, const Labels& labels, int trees, uint64_t seed,
                  v1::Explanation& explanation) {
  const size_t held_out = labels.size() / kHeldOutOneIn < kFewestToHoldOut ? 0 : labels.size() / kHeldOutOneIn;
  const size_t taught = labels.size() - held_out;
  const Forest forest(RowRange(features, 0, taught), {labels.begin(), labels.begin() + taught}, trees, seed);
  if (held_out > 0) {
    const Labels guesses = forest.Predict(RowRange(features, taught, held_out));
    const double right =
        std::inner_product(guesses.begin(), guesses.end(), labels.begin() + taught, 0, std::plus(), std::equal_to());
    explanation.set_fidelity(right / held_out);
    explanation.set_held_out_customers(held_out);
  }

  std::array<size_t, kFeatureCount> order;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&forest](size_t feature) { return forest.importances()[feature]; });
  for (const size_t feature : order) {
    if (forest.importances()[feature] <= 0) break;
    v1::FeatureImportance& entry = *explanation.add_importances();
    entry.set_feature(std::string(kFeatureNames[feature]));
    entry.set_importance(forest.importances()[feature]);
  }
}

// Names the axis after the feature that correlates best with it, and turns it so that this feature rises along it.
v1::MapAxis OrientAxis(const Matrix& features, size_t axis, Projection& projection) {
  v1::MapAxis named;
  named.set_variance_share(projection.variance_shares[axis]);
  double strongest = 0;
  for (size_t feature = 0; feature < kFeatureCount; ++feature) {
    // On a log scale, and from the first customer's value, which makes a constant feature exactly zero.
    const auto level = [&](size_t row) { return std::log(1 + std::max(0.0F, features(row, feature))); };
    const float origin = level(0);
    double sum = 0;
    double squares = 0;
    double products = 0;  // the coordinates have a mean of zero
    for (size_t row = 0; row < features.rows(); ++row) {
      const double value = level(row) - origin;
      sum += value;
      squares += value * value;
      products += value * projection.coordinates(row, axis);
    }
    const double spread = squares - sum * sum / features.rows();
    if (spread <= 0 || std::abs(products / std::sqrt(spread)) <= std::abs(strongest)) continue;
    strongest = products / std::sqrt(spread);
    named.set_feature(std::string(kFeatureNames[feature]));
  }
  for (size_t row = 0; strongest < 0 && row < features.rows(); ++row) projection.coordinates(row, axis) *= -1;
  return named;
}

v1::CustomerMap MapOf(const Matrix& features, const Matrix& scaled, const Labels& labels,
                      const std::vector<SegmentId>& ids, size_t max_points) {
  Projection projection = ProjectOnPrincipalAxes(scaled, 2);
  v1::CustomerMap map;
  *map.mutable_x_axis() = OrientAxis(features, 0, projection);
  *map.mutable_y_axis() = OrientAxis(features, 1, projection);

  // Rounding and sorting cut the tie between a point and the customer it came from.
  const auto coarse = [](float position) { return std::round(position * 32) / 32; };
  std::vector<std::vector<std::pair<float, float>>> points(ids.size());
  for (size_t row = 0; row < std::min(labels.size(), max_points); ++row) {
    points[labels[row]].emplace_back(coarse(projection.coordinates(row, 0)), coarse(projection.coordinates(row, 1)));
  }
  const BasicMatrix<double> centres = MeansByLabel(projection.coordinates, labels).means;
  for (size_t label = 0; label < ids.size(); ++label) {
    v1::MapSegment& segment = *map.add_segments();
    segment.set_segment_id(ids[label]);
    segment.set_centre_x(coarse(centres(label, 0)));
    segment.set_centre_y(coarse(centres(label, 1)));
    std::ranges::sort(points[label]);
    for (const auto& [x, y] : points[label]) {
      segment.add_x(x);
      segment.add_y(y);
    }
  }
  return map;
}

}  // namespace

v1::Explanation ExplainModel(const v1::Model& model, const Snapshot& snapshot, const Labels& clusters,
                             const ExplanationOptions& options, uint64_t seed) {
  const bool window_local = model.segmenter().local_window_ms() > 0;
  const std::vector<Features> customers = FeaturesNow(snapshot, options.customers, window_local);
  const size_t count = customers.size();
  if (count == 0) return {};
  std::vector<SegmentId> ids(count);
  for (size_t row = 0; row < count; ++row) ids[row] = model.segments(clusters[row]).id();
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  Matrix features(count, kFeatureCount);
  Labels labels(count);
  for (size_t row = 0; row < count; ++row) {
    std::ranges::copy(customers[row], features.row(row).begin());
    labels[row] = std::ranges::lower_bound(ids, model.segments(clusters[row]).id()) - ids.begin();
  }

  v1::Explanation explanation;
  AddSurrogate(features, labels, options.trees, seed, explanation);
  AddRules(features, labels, ids, options.rule_conditions, explanation);
  for (v1::SegmentRule& rule : *explanation.mutable_rules()) {
    if (window_local) rule.set_text("within the latest window: " + rule.text());
  }
  AddMedians(features, labels, explanation);
  // The map shows the inputs, as a latent space has tidy groups even in noise.
  const Matrix scaled = TrainingPoints(model.segmenter().axes(), customers);
  *explanation.mutable_map() = MapOf(features, scaled, labels, ids, options.map_points);
  return explanation;
}

bool Meets(const Features& features, const v1::RuleCondition& condition) {
  const std::optional<Feature> feature = FeatureNamed(condition.feature());
  return feature &&
         (static_cast<float>(features[*feature]) > static_cast<float>(condition.threshold())) == condition.above();
}

}  // namespace segue
