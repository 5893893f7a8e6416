#pragma once

#include <vector>

#include "bandit/evidence.h"
#include "bandit/readings.h"

// Expected rewards, by cell and then action, followed by those for a cell that has not been seen.
namespace segue::bandit {

// The paper's: equation 7 over the rewards in the window, with no measure of doubt.
std::vector<Belief> WindowedValues(const Campaign& campaign, const Evidence& evidence);

// Estimates how often customers respond apart from how much they then bring, because the first is far less noisy.
// Each is pooled across cells since its last change. Costs are known, and need no learning.
std::vector<Belief> PooledValues(const Campaign& campaign, const Evidence& evidence);

}  // namespace segue::bandit
