#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bandit/eligibility.h"
#include "base/time.h"
#include "features/features.h"
#include "model/model.h"

namespace segue::bandit {

// What decisions need from a scorer. Thread-safe.
class CustomerSource {
 public:
  struct EventTimes {
    Timestamp latest = kNever;
    Timestamp complete = kNever;  // every event before this is in the ledgers
  };

  virtual ~CustomerSource() = default;

  // The id under which a customer is stored. The other calls take that one.
  virtual std::string StoredId(std::string_view customer_id) const = 0;
  // Rises with each erasure of the customer, from kNever. Decisions made under a lower value must be forgotten.
  virtual Timestamp ErasedThrough(std::string_view id) const = 0;
  virtual bool HasEventAfter(std::string_view id, Timestamp time) const = 0;
  virtual Profile ProfileOf(std::string_view id, bool with_features) const = 0;
  // Within [start, end).
  virtual Activity ActivityOf(std::string_view id, Timestamp start, Timestamp end) const = 0;
  virtual EventTimes Times() const = 0;
  // The models deployed so far, oldest first.
  virtual std::vector<std::shared_ptr<const Model>> Models() const = 0;
};

}  // namespace segue::bandit
