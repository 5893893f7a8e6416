#include "train/lineage.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <vector>

namespace segue {
namespace {

// Shared customers over the mean of the two sizes. Below it, an id would no longer mean the same people.
constexpr double kLeastOverlap = 1.0 / 3;

struct Sizes {
  explicit Sizes(const Contingency& flows) : before(flows.rows()), after(flows.cols()) {
    for (size_t from = 0; from < flows.rows(); ++from) {
      for (size_t to = 0; to < flows.cols(); ++to) {
        const auto count = static_cast<double>(flows(from, to));
        before[from] += count;
        after[to] += count;
        total += count;
      }
    }
  }

  std::vector<double> before, after;
  double total = 0;
};

bool Has(const v1::Model& model, SegmentId id) {
  return std::ranges::count(model.segments(), id, &v1::Segment::id) > 0;
}

using Group = std::vector<const v1::Segment*>;

std::string Names(const Group& group) {
  std::vector<std::string> names;
  for (const v1::Segment* segment : group) names.push_back(fmt::format("\"{}\"", segment->name()));
  return fmt::format("{}", fmt::join(names, " and "));
}

class Events {
 public:
  explicit Events(v1::Model& model) : model_(model) {}

  void Add(v1::LineageEvent::Kind kind, const Group& from, const Group& to, std::string sentence) {
    v1::LineageEvent& event = *model_.add_lineage();
    event.set_kind(kind);
    event.set_sentence(std::move(sentence));
    for (const v1::Segment* segment : from) event.add_from_segment_ids(segment->id());
    for (const v1::Segment* segment : to) event.add_to_segment_ids(segment->id());
    mentioned_.insert(from.begin(), from.end());
    mentioned_.insert(to.begin(), to.end());
  }
  bool Mention(const v1::Segment& segment) const { return mentioned_.contains(&segment); }

 private:
  v1::Model& model_;
  std::set<const v1::Segment*> mentioned_;
};

// A split needs a new id among its parts, and a merge a retired one: otherwise only a border has moved.
void RecordEvents(const v1::Model& before, const Contingency& flows, const Sizes& sizes, v1::Model& after) {
  Events events(after);
  const auto born = [&](const v1::Segment* segment) { return !Has(before, segment->id()); };
  const auto retired = [&](const v1::Segment* segment) { return !Has(after, segment->id()); };
  for (int from = 0; from < before.segments_size(); ++from) {
    Group parts;
    for (int to = 0; to < after.segments_size(); ++to) {
      if (2 * flows(from, to) > sizes.after[to]) parts.push_back(&after.segments(to));
    }
    if (parts.size() < 2 || std::ranges::none_of(parts, born)) continue;
    const Group whole = {&before.segments(from)};
    events.Add(v1::LineageEvent::KIND_SPLIT, whole, parts, Names(whole) + " split into " + Names(parts) + ".");
  }
  for (int to = 0; to < after.segments_size(); ++to) {
    Group parts;
    for (int from = 0; from < before.segments_size(); ++from) {
      if (2 * flows(from, to) > sizes.before[from]) parts.push_back(&before.segments(from));
    }
    if (parts.size() < 2 || std::ranges::none_of(parts, retired)) continue;
    const Group whole = {&after.segments(to)};
    events.Add(v1::LineageEvent::KIND_MERGE, parts, whole, Names(parts) + " merged into " + Names(whole) + ".");
  }
  for (const v1::Segment& segment : after.segments()) {
    if (!born(&segment) || events.Mention(segment)) continue;
    events.Add(v1::LineageEvent::KIND_BIRTH, {}, {&segment}, Names({&segment}) + " is new.");
  }
  for (const v1::Segment& segment : before.segments()) {
    if (!retired(&segment) || events.Mention(segment)) continue;
    events.Add(v1::LineageEvent::KIND_RETIREMENT, {&segment}, {}, Names({&segment}) + " was retired.");
  }
}

}  // namespace

Contingency Flows(const v1::Model& before, const Labels& old_labels, const v1::Model& after, const Labels& new_labels) {
  Contingency flows(before.segments_size(), after.segments_size());
  for (size_t row = 0; row < old_labels.size(); ++row) ++flows(old_labels[row], new_labels[row]);
  return flows;
}

void CarryIds(const v1::Model& before, const Contingency& flows, v1::Model& after, SegmentId& last_id) {
  const Sizes sizes(flows);
  const std::vector<int> match = flows.rows() > 0 ? AlignLabels(flows) : std::vector(flows.cols(), kUnmatched);
  for (int to = 0; to < after.segments_size(); ++to) {
    v1::Segment& segment = *after.mutable_segments(to);
    const int from = match[to];
    if (from == kUnmatched || 2 * flows(from, to) <= kLeastOverlap * (sizes.before[from] + sizes.after[to])) {
      segment.set_id(++last_id);
    } else {
      segment = before.segments(from);
    }
  }
}

void RecordLineage(const v1::Model& before, const Contingency& flows, v1::Model& after) {
  const Sizes sizes(flows);
  double moved = 0;
  for (int to = 0; to < after.segments_size(); ++to) {
    v1::Segment& segment = *after.mutable_segments(to);
    segment.clear_origins();
    for (int from = 0; from < before.segments_size(); ++from) {
      const auto count = static_cast<double>(flows(from, to));
      if (count == 0) continue;
      v1::Origin& origin = *segment.add_origins();
      origin.set_segment_id(before.segments(from).id());
      origin.set_share(count / sizes.after[to]);
      if (origin.segment_id() != segment.id()) moved += count / sizes.total;
    }
  }
  after.set_moved_share(moved);
  after.clear_lineage();
  if (!before.segments().empty()) RecordEvents(before, flows, sizes, after);
}

Contingency FlowsBack(std::span<const v1::Model> chain) {
  constexpr double kCustomers = 1e9;
  const v1::Model& latest = chain.back();
  Contingency flows(latest.segments_size(), chain.front().segments_size());
  for (int from = 0; from < latest.segments_size(); ++from) {
    std::map<SegmentId, double> where = {{latest.segments(from).id(), kCustomers * latest.segments(from).share()}};
    for (size_t step = chain.size() - 1; step > 0; --step) {
      std::map<SegmentId, double> earlier;
      for (const v1::Segment& segment : chain[step].segments()) {
        for (const v1::Origin& origin : segment.origins()) {
          earlier[origin.segment_id()] += where[segment.id()] * origin.share();
        }
      }
      where = std::move(earlier);
    }
    for (size_t to = 0; to < flows.cols(); ++to) {
      flows(from, to) = std::llround(where[chain.front().segments(static_cast<int>(to)).id()]);
    }
  }
  return flows;
}

}  // namespace segue
