#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "base/calendar.h"
#include "features/ledger.h"
#include "model/model.h"

namespace segue {

struct Chronicle;

// Where customers are under the latest model, and where they were a window ago under the model then in force.
struct Census {
  // Enough to draw moves from.
  static constexpr int64_t kFollowed = 5000;

  Census(const Chronicle& chronicle, Timestamp as_of, const Calendar& calendar);

  // Adds one customer to `moves`.
  void Follow(const Ledger& ledger);
  Timestamp since() const { return as_of - calendar.window(); }

  Timestamp as_of;
  Calendar calendar;
  // Null before the first model. The latest stands in for an earlier one that does not exist.
  std::shared_ptr<const Model> model;
  std::shared_ptr<const Model> earlier_model;

  int64_t customers = 0;
  // Of all customers, or of a uniform sample of them.
  std::map<SegmentId, int64_t> sizes;
  // From and to, for those followed. A newcomer comes from kNoSegment.
  std::map<std::pair<SegmentId, SegmentId>, int64_t> moves;
};

}  // namespace segue
