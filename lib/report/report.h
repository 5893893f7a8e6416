#pragma once

#include <map>
#include <ostream>
#include <span>
#include <string>

#include "replay/replay.h"
#include "report/census.h"
#include "segue/v1/operations.pb.h"

// What the page shows of a segmentation. It names no customer.
namespace segue {

// The latest models, verdicts and commands, cut down to what the page draws. The last model is in full but for its
// segmenter.
v1::GetHistoryResponse RecentHistory(const Chronicle& chronicle);

// Both must come from the same state of the chronicle.
std::string ReportJson(const v1::GetHistoryResponse& history, const Census& census);

// The moves of a sample of the customers, without the sizes.
Census FollowCustomers(const Replay& replay);

// report.html. `sizes` count the replay's customers by segment.
void WriteReport(const Replay& replay, Census census, const std::map<SegmentId, int64_t>& sizes, std::ostream& out);

}  // namespace segue
