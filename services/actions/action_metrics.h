#pragma once

#include "common/metrics.h"
#include "decisions/desk.h"
#include "segue/v1/actions.pb.h"

namespace segue::bandit {

// This scorer's own answers.
void ReportCounts(const Desk::Counts& counts, MetricSink& sink);
// The same in every scorer.
void ReportCampaign(const v1::CampaignReport& report, MetricSink& sink);

}  // namespace segue::bandit
