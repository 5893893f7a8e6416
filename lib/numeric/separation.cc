#include "numeric/separation.h"

#include <algorithm>
#include <cmath>

#include "numeric/distance.h"
#include "numeric/rows.h"

namespace segue {
namespace {

std::vector<int> LabelsInUse(const GroupMeans& groups) {
  std::vector<int> used;
  for (size_t label = 0; label < groups.sizes.size(); ++label) {
    if (groups.sizes[label] > 0) used.push_back(label);
  }
  return used;
}

}  // namespace

std::optional<double> CalinskiHarabasz(const Matrix& points, const Labels& labels) {
  const GroupMeans groups = MeansByLabel(points, labels);
  const std::vector<int> used = LabelsInUse(groups);
  if (!Scorable(used.size(), points.rows())) return std::nullopt;
  const GroupMeans whole = MeansByLabel(points, Labels(points.rows()));
  double between = 0;
  for (const int label : used)
    between += groups.sizes[label] * SquaredDistance(groups.means.row(label), whole.means.row(0));
  double within = 0;
  for (size_t row = 0; row < points.rows(); ++row)
    within += SquaredDistance(points.row(row), groups.means.row(labels[row]));
  return within == 0 ? 1 : between * (points.rows() - used.size()) / (within * (used.size() - 1));
}

std::optional<double> DaviesBouldin(const Matrix& points, const Labels& labels) {
  const GroupMeans groups = MeansByLabel(points, labels);
  const std::vector<int> used = LabelsInUse(groups);
  if (!Scorable(used.size(), points.rows())) return std::nullopt;
  std::vector<double> spread(groups.sizes.size());
  for (size_t row = 0; row < points.rows(); ++row) {
    const int label = labels[row];
    spread[label] += std::sqrt(SquaredDistance(points.row(row), groups.means.row(label))) / groups.sizes[label];
  }
  double total = 0;
  for (const int label : used) {
    double worst = 0;
    for (const int other : used) {
      const double apart = std::sqrt(SquaredDistance(groups.means.row(label), groups.means.row(other)));
      if (apart > 0) worst = std::max(worst, (spread[label] + spread[other]) / apart);
    }
    total += worst;
  }
  return total / used.size();
}

}  // namespace segue
