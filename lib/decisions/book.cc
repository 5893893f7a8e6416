#include "decisions/book.h"

#include <algorithm>

#include "base/hash.h"
#include "segue/store/v1/decisions.pb.h"

namespace segue::bandit {
namespace {

// Callers' exclusions can make any number of distinct terms. Past this many, sharing starts afresh.
constexpr size_t kSharedTerms = 4096;

uint64_t HashOfTerms(const store::v1::Proposal& proposal) {
  uint64_t hash = MixHash(MixHash(proposal.cooldown(), proposal.reward_window()), proposal.needs_confirmation());
  for (const std::string& action : proposal.eligible()) hash = StableHash(action, hash);
  return StableHash(proposal.campaign(), hash);
}

}  // namespace

Timestamp ErasedThrough(const store::v1::Proposal& proposal) {
  return proposal.has_erased_through() ? proposal.erased_through() : kNever;
}

std::deque<Decision>::const_iterator Book::Run::After(Place place) const {
  return std::ranges::upper_bound(decisions, place, {}, &Decision::place);
}

void Book::StartAt(const Start& start) {
  for (const Place place : start.beaten) beaten_by_[place] = kBeforeAll;
}

Book::Start Book::LatestStart(int64_t next_offset) const {
  Start start{OldestOffset().value_or(next_offset)};
  const Place first = PlaceOf(start.offset, 0);
  for (const auto& [loser, winner] : beaten_by_) {
    if (winner < first && loser >= first) start.beaten.push_back(loser);
  }
  return start;
}

const Decision* Book::Propose(const store::v1::Proposal& proposal, Place place) {
  if (beaten_by_.contains(place)) return nullptr;
  // Only a decision that the sender had not seen can beat it. The sender has weighed the others itself.
  const Decision* earlier = Latest(proposal.campaign(), proposal.customer_id());
  if (earlier && earlier->place >= PlaceOf(proposal.seen(), 0) && proposal.time() < earlier->cooldown_end() &&
      earlier->erased_through >= ErasedThrough(proposal)) {
    if (earlier->place / kEntriesPerRecord < place / kEntriesPerRecord) beaten_by_[place] = earlier->place;
    return earlier;
  }

  if (terms_.size() > kSharedTerms) terms_.clear();
  std::shared_ptr<const Terms>& terms = terms_[HashOfTerms(proposal)];
  if (!terms) {
    campaigns_.insert(proposal.campaign());
    terms = std::make_shared<Terms>(Terms{proposal.campaign(),
                                          {proposal.eligible().begin(), proposal.eligible().end()},
                                          proposal.cooldown(),
                                          proposal.reward_window(),
                                          proposal.needs_confirmation()});
  }
  Run& run = runs_[proposal.edition()];
  Decision& decision = run.decisions.emplace_back(Decision{.id = proposal.id(),
                                                           .earlier_id = earlier ? earlier->id : 0,
                                                           .place = place,
                                                           .customer = proposal.customer_id(),
                                                           .terms = terms,
                                                           .time = proposal.time(),
                                                           .erased_through = ErasedThrough(proposal),
                                                           .model_version = proposal.model_version(),
                                                           .probability = proposal.probability(),
                                                           .segment = proposal.segment_id(),
                                                           .range = static_cast<uint8_t>(proposal.range()),
                                                           .action_index = static_cast<uint8_t>(proposal.action()),
                                                           .holdout = proposal.holdout()});
  const Key key(terms->campaign, decision.customer);
  if (earlier) latest_.Erase(key);  // its key points into the earlier decision
  latest_.Set(key, &decision);
  by_id_.Set(decision.id, {&decision, &run});
  return &decision;
}

void Book::Seal(uint64_t edition, Place through) { runs_[edition].sealed = std::max(runs_[edition].sealed, through); }

void Book::Erase(std::string_view customer, const IsErased& erased) {
  for (const std::string& campaign : campaigns_) {
    const Decision* latest = Latest(campaign, customer);
    for (uint64_t id = latest ? latest->id : 0; Decision* decision = Find(id).decision; id = decision->earlier_id) {
      if (erased(*decision)) Forget(*decision);
    }
  }
}

void Book::Sweep(int count, const IsErased& erased) {
  for (auto& [edition, run] : runs_) {
    auto next = std::ranges::upper_bound(run.decisions, run.swept, {}, &Decision::place);
    for (int seen = 0; seen < count && next != run.decisions.end(); ++seen, ++next) {
      if (!next->customer.empty() && erased(*next)) Forget(*next);
      run.swept = next->place;
    }
    if (next == run.decisions.end()) run.swept = kBeforeAll;
  }
}

void Book::Drop(const std::function<bool(uint64_t, const Decision&)>& finished) {
  for (auto& [edition, run] : runs_) {
    for (; !run.decisions.empty() && finished(edition, run.decisions.front()); run.decisions.pop_front()) {
      Unlist(run.decisions.front());
    }
  }
}

void Book::Trim(int64_t offset) { beaten_by_.erase(beaten_by_.begin(), beaten_by_.lower_bound(PlaceOf(offset, 0))); }

void Book::Forget(Decision& decision) {
  Unlist(decision);
  std::string().swap(decision.customer);
}

void Book::Unlist(const Decision& decision) {
  by_id_.Erase(decision.id);
  const Key key(decision.terms->campaign, decision.customer);
  if (latest_.Find(key) == &decision) latest_.Erase(key);
}

Book::Found Book::Find(uint64_t id) {
  const auto found = by_id_.Find(id);
  if (!found) return {};
  const auto [decision, run] = *found;
  return {decision, decision->place <= run->sealed};
}

const Decision* Book::Latest(std::string_view campaign, std::string_view customer) const {
  return latest_.Find(Key(campaign, customer)).value_or(nullptr);
}

std::optional<int64_t> Book::OldestOffset() const {
  std::optional<int64_t> oldest;
  for (const auto& [edition, run] : runs_) {
    if (run.decisions.empty()) continue;
    oldest = std::min(oldest.value_or(INT64_MAX), run.decisions.front().place / kEntriesPerRecord);
  }
  return oldest;
}

}  // namespace segue::bandit
