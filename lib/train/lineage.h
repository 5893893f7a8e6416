#pragma once

#include <span>

#include "model/model.h"
#include "numeric/agreement.h"
#include "segue/v1/model.pb.h"

// How one model's segments continue another's.
namespace segue {

// Entry (i, j) counts the same customers in segment i of `before` and segment j of `after`.
Contingency Flows(const v1::Model& before, const Labels& old_labels, const v1::Model& after, const Labels& new_labels);

// Gives each segment of `after` the id, name and traits of the segment of `before` that it continues: the best
// one-to-one match, if they share enough customers. The others get new ids, counting on from `last_id`.
void CarryIds(const v1::Model& before, const Contingency& flows, v1::Model& after, SegmentId& last_id);

// Sets origins, splits, merges, births, retirements and the share moved. `after` has its ids and names.
void RecordLineage(const v1::Model& before, const Contingency& flows, v1::Model& after);

// Estimates Flows(chain.back(), chain.front()) from the origins recorded along a run of consecutive models, for a
// roll-back, when no customers are at hand.
Contingency FlowsBack(std::span<const v1::Model> chain);

}  // namespace segue
