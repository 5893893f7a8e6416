#pragma once

#include <cstddef>
#include <vector>

#include "numeric/matrix.h"

namespace segue {

struct Condition {
  size_t column = 0;
  bool above = false;    // value > threshold; otherwise value <= threshold, both in single precision
  double threshold = 0;  // a round number
};

// Conditions that together pick out one class. With none, the rule covers every point.
struct Rule {
  std::vector<Condition> conditions;  // the most telling first
  double precision = 0;               // of the points it covers, the share in the class
  double recall = 0;                  // of the class, the share it covers
};

// For each label up to the largest, the rule with the best F1 score that a greedy search finds. A condition is added
// only if it raises the score by a point. `points` must have at least one row.
std::vector<Rule> FindRules(const Matrix& points, const Labels& labels, size_t max_conditions);

}  // namespace segue
