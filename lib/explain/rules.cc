#include "explain/rules.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

#include "explain/bins.h"

namespace segue {
namespace {

constexpr double kWorthwhileGain = 0.01;

struct Cut {
  size_t column = 0;
  size_t bin = 0;
  bool above = false;
};

// What a rule covers.
struct Cover {
  int points = 0;
  int members = 0;
};

class RuleSearch {
 public:
  RuleSearch(const std::vector<BinnedColumn>& columns, const Labels& labels, int label)
      : columns_(columns),
        labels_(labels),
        label_(label),
        class_size_(std::ranges::count(labels, label)),
        cover_{static_cast<int>(labels.size()), class_size_} {}

  Rule Find(size_t max_conditions) {
    if (class_size_ == 0) return {};
    while (cuts_.size() < max_conditions && Improve(cuts_.size(), kWorthwhileGain)) {
      // A cut chosen alone is tighter than it need be once others share the work.
      for (size_t place = 0; place + 1 < cuts_.size(); ++place) Improve(place, 0);
    }
    Rule rule{.precision = static_cast<double>(cover_.members) / cover_.points,
              .recall = static_cast<double>(cover_.members) / class_size_};
    for (const Cut& cut : cuts_) {
      rule.conditions.push_back({cut.column, cut.above, RoundNumber(columns_[cut.column].cuts[cut.bin])});
    }
    return rule;
  }

 private:
  double F1(Cover cover) const { return 2.0 * cover.members / (cover.points + class_size_); }

  std::vector<uint32_t> RowsCoveredWithout(size_t place) const {
    std::vector<uint32_t> rows(labels_.size());
    std::iota(rows.begin(), rows.end(), 0);
    for (size_t i = 0; i < cuts_.size(); ++i) {
      if (i == place) continue;
      const Cut cut = cuts_[i];
      std::erase_if(rows, [&](uint32_t row) { return (columns_[cut.column].bins[row] > cut.bin) != cut.above; });
    }
    return rows;
  }

  // Puts the best cut at `place`, which may be one past the end, if that gains more than `gain`.
  bool Improve(size_t place, double gain) {
    const std::vector<uint32_t> rows = RowsCoveredWithout(place);
    Cover all{static_cast<int>(rows.size())};
    for (const uint32_t row : rows) all.members += labels_[row] == label_;

    double score_to_beat = F1(cover_) + gain;
    bool improved = false;
    const auto consider = [&](Cut cut, Cover cover) {
      if (F1(cover) <= score_to_beat) return;
      score_to_beat = F1(cover);
      cuts_.resize(std::max(cuts_.size(), place + 1));
      cuts_[place] = cut;
      cover_ = cover;
      improved = true;
    };
    for (size_t col = 0; col < columns_.size(); ++col) {
      const BinnedColumn& column = columns_[col];
      if (column.cuts.empty()) continue;
      std::array<std::array<int, 2>, BinnedColumn::kMaxBins> counts{};
      for (const uint32_t row : rows) ++counts[column.bins[row]][labels_[row] == label_];
      Cover below;
      for (size_t bin = 0; bin < column.cuts.size(); ++bin) {
        below.points += counts[bin][0] + counts[bin][1];
        below.members += counts[bin][1];
        consider({col, bin, false}, below);
        consider({col, bin, true}, {all.points - below.points, all.members - below.members});
      }
    }
    return improved;
  }

  const std::vector<BinnedColumn>& columns_;
  const Labels& labels_;
  const int label_;
  const int class_size_;
  std::vector<Cut> cuts_;
  Cover cover_;
};

}  // namespace

std::vector<Rule> FindRules(const Matrix& points, const Labels& labels, size_t max_conditions) {
  const std::vector<BinnedColumn> columns = BinColumns(points, CutPlacement::kRoundNumber);
  std::vector<Rule> rules(std::ranges::max(labels) + 1);
  for (int label = 0; label < rules.size(); ++label) {
    rules[label] = RuleSearch(columns, labels, label).Find(max_conditions);
  }
  return rules;
}

}  // namespace segue
