#pragma once

#include "decisions/knowledge.h"
#include "model/model.h"
#include "segue/v1/actions.pb.h"

namespace segue::bandit {

// `model` names the segments, and may be null.
v1::CampaignReport ReportOn(const Knowledge::Entry& known, const Model* model);

}  // namespace segue::bandit
