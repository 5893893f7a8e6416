#include "console/live_report.h"

#include <optional>

#include "report/report.h"

namespace segue {
namespace {

// With more customers than this, a share's standard error is at most 0.16 of a percentage point.
constexpr int64_t kMostCounted = 100'000;
constexpr int kRestPerWork = 10;

// A scan goes in the order of the ids' hashes, so its start is a uniform sample.
void Count(const LedgerView& ledgers, const Moment& moment, Census& census) {
  std::optional<LedgerView::Cursor> cursor = 0;
  while (cursor && census.customers < kMostCounted) {
    cursor = ledgers.Scan(*cursor, 250, [&](const LedgerView::Customer& customer) {
      ++census.sizes[ledgers.AnswerFor(customer, moment).segment];
      if (++census.customers <= Census::kFollowed) census.Follow(customer.ledger);
      return true;
    });
  }
  if (cursor) census.customers = ledgers.size();
}

}  // namespace

std::string LiveReport::Json() {
  const std::lock_guard lock(mutex_);
  const Timestamp start = WallTime();
  if (start < kept_until_) return json_;
  std::shared_ptr<const Moment> moment;
  std::optional<Census> census;
  v1::GetHistoryResponse history;
  view_.Inspect([&](const View::State& state) {
    moment = view_.Now();
    census.emplace(state.chronicle, moment->as_of, view_.options().calendar);
    history = RecentHistory(state.chronicle);
  });
  Count(view_.ledgers(), *moment, *census);
  json_ = ReportJson(history, *census);
  kept_until_ = start + kRestPerWork * (WallTime() - start);
  return json_;
}

}  // namespace segue
