#pragma once

#include <algorithm>

#include "features/compute.h"
#include "model/measures.h"
#include "model/model.h"
#include "model/rfm.h"

namespace segue {

// Between their own events, customers' segments age in steps of this length. That is what lets a scorer keep an answer
// for a while, and the consumer find those who have gone quiet, without either differing from the other.
inline Duration AgeingStep(const Calendar& calendar) {
  return calendar.window() >= kDay ? kHour : std::min(kMinute, calendar.window());
}

struct Placement {
  Model::Assignment assignment;  // no segment without a model
  Rfm rfm{};
  bool has_facts = false;  // false when all the customer's events lie after the as-of time
};

// Segments are exact at a window's close, and otherwise as of the customer's last event or the start of the ageing
// step, whichever is later.
inline AsOf PlacementTime(const Ledger& ledger, AsOf as_of, const Calendar& calendar) {
  const std::span<const Fact> facts = ledger.FactsBefore(as_of.cut);
  if (as_of.cut == as_of.time || facts.empty()) return as_of;
  return {std::max(FloorTo(as_of.time, AgeingStep(calendar)), facts.back().time()), as_of.cut};
}

// What `model` decides a customer's segment on.
inline Features PlacementFeatures(const Model& model, const Ledger& ledger, AsOf as_of, const Calendar& calendar) {
  as_of = PlacementTime(ledger, as_of, calendar);
  const Duration local = model.local_window();
  if (local == 0) return FeaturesOf(ledger, as_of, calendar);
  return WindowFeatures(ActivityOf(ledger, as_of.time - local, as_of, calendar), Days(local));
}

// The one function behind GetSegment, exports, backtests and change events. `model` may be null.
inline Placement SegmentOf(const Model* model, const Ledger& ledger, AsOf as_of, const Calendar& calendar) {
  if (ledger.empty() || ledger.facts().front().time() >= as_of.cut) return {};
  const Features features = FeaturesOf(ledger, PlacementTime(ledger, as_of, calendar), calendar);
  if (!model) return {.rfm = RfmOf(features), .has_facts = true};
  return {model->Assign(model->local_window() ? PlacementFeatures(*model, ledger, as_of, calendar) : features),
          RfmOf(features), true};
}

}  // namespace segue
