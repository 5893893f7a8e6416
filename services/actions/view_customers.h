#pragma once

#include "decisions/customers.h"
#include "view/view.h"

namespace segue::bandit {

// A scorer's view, as decisions need it.
class ViewCustomers : public CustomerSource {
 public:
  explicit ViewCustomers(const View& view) : view_(view) {}

  std::string StoredId(std::string_view customer_id) const override;
  Timestamp ErasedThrough(std::string_view id) const override;
  bool HasEventAfter(std::string_view id, Timestamp time) const override;
  Profile ProfileOf(std::string_view id, bool with_features) const override;
  Activity ActivityOf(std::string_view id, Timestamp start, Timestamp end) const override;
  EventTimes Times() const override;
  std::vector<std::shared_ptr<const Model>> Models() const override;

 private:
  const View& view_;
};

}  // namespace segue::bandit
