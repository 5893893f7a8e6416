#include "base/status.h"

namespace segue {

absl::Status WithContext(const absl::Status& status, const std::string& context) {
  return status.ok() ? status : absl::Status(status.code(), context + ": " + std::string(status.message()));
}

}  // namespace segue
