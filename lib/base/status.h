#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#define SEGUE_JOIN_TOKENS(a, b) a##b
#define SEGUE_JOIN(a, b) SEGUE_JOIN_TOKENS(a, b)

#define RETURN_IF_ERROR(expression)                                                        \
  do {                                                                                     \
    if (absl::Status segue_status = (expression); !segue_status.ok()) return segue_status; \
  } while (false)

#define ASSIGN_OR_RETURN(target, expression)                                                        \
  auto SEGUE_JOIN(segue_result, __LINE__) = (expression);                                           \
  if (!SEGUE_JOIN(segue_result, __LINE__).ok()) return SEGUE_JOIN(segue_result, __LINE__).status(); \
  target = *std::move(SEGUE_JOIN(segue_result, __LINE__))

namespace segue {

// The same error, with `context` and a colon in front of its message.
absl::Status WithContext(const absl::Status& status, const std::string& context);

}  // namespace segue
