#pragma once

#include <map>

#include "view/view.h"

namespace segue {

// How many customers each segment has. It visits all of them, which is quick while their answers are kept.
std::map<SegmentId, int64_t> CountSegments(const View& view, const Moment& moment);

}  // namespace segue
