#pragma once

#include <absl/status/statusor.h>

#include <stdexcept>
#include <utility>

// For a test's set-up, where an error should end the test.
namespace segue {

inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

}  // namespace segue
