#include "actions/view_customers.h"

#include "scorer/scoring.h"

namespace segue::bandit {

std::string ViewCustomers::StoredId(std::string_view customer_id) const {
  std::string storage;
  return std::string(ViewIdOf(view_, customer_id, storage).value_or(""));
}

Timestamp ViewCustomers::ErasedThrough(std::string_view id) const { return view_.ledgers().ErasedThrough(id); }

bool ViewCustomers::HasEventAfter(std::string_view id, Timestamp time) const {
  bool found = false;
  view_.ledgers().With(id, [&](const LedgerView::Customer& customer) {
    found = !customer.ledger.empty() && customer.ledger.facts().back().time() > time;
  });
  return found;
}

Profile ViewCustomers::ProfileOf(std::string_view id, bool with_features) const {
  const std::shared_ptr<const Moment> moment = view_.Now();
  Profile profile;
  view_.ledgers().With(id, [&](const LedgerView::Customer& customer) {
    profile.segment = view_.ledgers().AnswerFor(customer, *moment).segment;
    if (with_features)
      profile.features = FeaturesOf(customer.ledger, AsOf::Through(moment->as_of), view_.options().calendar);
  });
  if (moment->model) {
    profile.segment_name = moment->model->NameOf(profile.segment);
    profile.model_version = moment->model->version();
  }
  return profile;
}

Activity ViewCustomers::ActivityOf(std::string_view id, Timestamp start, Timestamp end) const {
  Activity activity;
  view_.ledgers().With(id, [&](const LedgerView::Customer& customer) {
    activity = segue::ActivityOf(customer.ledger, start, AsOf::Before(end), view_.options().calendar);
  });
  return activity;
}

CustomerSource::EventTimes ViewCustomers::Times() const {
  const std::shared_ptr<const Moment> moment = view_.Now();
  return {moment->as_of, moment->complete_through};
}

std::vector<std::shared_ptr<const Model>> ViewCustomers::Models() const {
  std::vector<std::shared_ptr<const Model>> models;
  view_.Inspect([&](const View::State& state) { models = state.chronicle.models; });
  return models;
}

}  // namespace segue::bandit
