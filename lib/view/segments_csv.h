#pragma once

#include <string>
#include <string_view>

#include "pipeline/segment_of.h"

// The format of segments.csv, for `segue segment` and exports alike.
namespace segue {

std::string SegmentsCsvHeader();

// `model` may be null. A customer with no segment has an empty id and name.
void AppendSegmentsCsvRow(std::string_view customer_id, const Model* model, SegmentId segment, Rfm rfm,
                          const Features& features, Timestamp as_of, std::string& out);

}  // namespace segue
