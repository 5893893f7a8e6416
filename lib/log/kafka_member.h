#pragma once

#include <memory>
#include <string>
#include <vector>

#include "log/kafka_admin.h"

namespace segue::kafka {

// `admin` must outlive the member.
absl::StatusOr<std::unique_ptr<Member>> Join(const Cluster& cluster, const Admin& admin, const std::string& group,
                                             const std::vector<std::string>& topics);

}  // namespace segue::kafka
