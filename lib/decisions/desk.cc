#include "decisions/desk.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/money.h"
#include "base/status.h"

namespace segue::bandit {
namespace {

using Entry = wire::DecisionEntry;
using Response = v1::DecideResponse;

constexpr size_t kMostShipments = 512;
// These bound the time for which one Tidy holds the lock.
constexpr int kMostDropsAtOnce = 8192;
constexpr int kSweptAtOnce = 128;

absl::Status NotRecorded() { return absl::UnavailableError("the log did not take it in time: send it again"); }

v1::Receipt ReceiptFor(const Book::Found& found, bool repeated) {
  if (repeated) return v1::RECEIPT_DUPLICATE;
  return found.sealed ? v1::RECEIPT_WINDOW_CLOSED : v1::RECEIPT_RECORDED;
}

}  // namespace

Desk::Desk(const ActionOptions& options, DecisionTopics topics, const CustomerSource& customers, uint64_t seed,
           std::function<Timestamp()> wall)
    : options_(options),
      topics_(std::move(topics)),
      customers_(customers),
      seed_(seed),
      wall_(std::move(wall)),
      knowledge_(*Knowledge::From(options, {})) {}

void Desk::Decide(const v1::DecideRequest& request, Response& response, Done done) {
  const Timestamp now = Now();
  absl::StatusOr<Choice> choice = Choice::Make(request, *knowledge(), customers_, NewId(), now);
  if (!choice.ok()) return done(choice.status());
  Settle(*std::move(choice), now, response, std::make_shared<Call>(std::move(done)));
}

void Desk::Decide(const v1::BatchDecideRequest& request, v1::BatchDecideResponse& response, Done done) {
  if (request.requests_size() > kMaxBatchDecisions) {
    return done(absl::InvalidArgumentError(fmt::format("a batch holds at most {} requests", kMaxBatchDecisions)));
  }
  const Timestamp now = Now();
  const std::shared_ptr<const Knowledge> known = knowledge();
  std::vector<Choice> choices;
  for (const v1::DecideRequest& each : request.requests()) {
    absl::StatusOr<Choice> choice = Choice::Make(each, *known, customers_, NewId(), now);
    if (!choice.ok()) return done(WithContext(choice.status(), fmt::format("requests[{}]", choices.size())));
    choices.push_back(*std::move(choice));
  }
  const auto call = std::make_shared<Call>(std::move(done));
  for (Choice& choice : choices) Settle(std::move(choice), now, *response.add_decisions(), call);
}

void Desk::Settle(Choice choice, Timestamp now, Response& response, const std::shared_ptr<Call>& call) {
  const std::lock_guard lock(mutex_);
  const Decision* standing = book_.Latest(choice.campaign(), choice.customer());
  if (standing && now < standing->cooldown_end() && standing->erased_through >= choice.erased_through()) {
    choice.AnswerWith(*standing, response);
  } else if (!choice.proposal()) {
    choice.Answer(response);
  } else if (now == kNever || !caught_up_ || !Accepting() || book_.size() >= options_.max_open) {
    choice.AnswerNothing(Response::REASON_UNAVAILABLE, response);
  } else {
    choice.proposal()->set_seen(next_offset_);
    wire::Proposal proposal = *choice.proposal();
    *Enqueue({call, std::move(choice), &response}).mutable_proposal() = std::move(proposal);
    return;
  }
  ++counts_.answers[response.reason()];
}

void Desk::Reward(const v1::RewardRequest& request, v1::RewardResponse& response, Done done) {
  if (!(std::abs(request.outcome()) <= ToUnits(kMaxMoney))) {
    return done(absl::InvalidArgumentError("outcome must be a number from -1e12 to 1e12"));
  }
  Entry entry;
  entry.mutable_outcome()->set_decision_id(ParseDecisionId(request.decision_id()));
  entry.mutable_outcome()->set_value(std::round(request.outcome() * kMoneyUnit) /
                                     kMoneyUnit);  // its square must not vanish
  const auto receive = [this, &response](v1::Receipt receipt) {
    response.set_receipt(receipt);
    ++counts_.rewards[receipt];
  };
  Submit(std::move(entry), receive, std::move(done));
}

void Desk::Confirm(const v1::ConfirmShownRequest& request, v1::ConfirmShownResponse& response, Done done) {
  Entry entry;
  entry.set_shown(ParseDecisionId(request.decision_id()));
  Submit(std::move(entry), [&response](v1::Receipt receipt) { response.set_receipt(receipt); }, std::move(done));
}

void Desk::Submit(Entry entry, std::function<void(v1::Receipt)> receive, Done done) {
  const auto call = std::make_shared<Call>(std::move(done));
  const std::lock_guard lock(mutex_);
  if (Accepting()) {
    Enqueue({.call = call, .receive = std::move(receive)}) = std::move(entry);
  } else {
    call->status = NotRecorded();
  }
}

void Desk::Seal(uint64_t edition, Place through) {
  const std::lock_guard lock(mutex_);
  if (!Accepting()) return;
  Entry::Seal& seal = *Enqueue({}).mutable_seal();
  seal.set_edition(edition);
  seal.set_through(through);
}

bool Desk::Accepting() const { return !closed_ && !log_is_down_ && shipments_.size() < kMostShipments; }

Desk::Shipment& Desk::OpenShipment() {
  if (shipments_.empty() || shipments_.back().sent || shipments_.back().waiters.size() == kEntriesPerRecord) {
    Shipment& shipment = shipments_.emplace_back();
    shipment.record.set_format(kDecisionsFormat);
    shipment.record.set_ticket(NewId());
    shipment.deadline = wall_() + options_.timeout;
    outbox_filled_.notify_one();
  }
  return shipments_.back();
}

Entry& Desk::Enqueue(Waiter waiter) {
  Shipment& shipment = OpenShipment();
  shipment.waiters.push_back(std::move(waiter));
  return *shipment.record.add_entries();
}

std::vector<Message> Desk::TakeOutbox(Duration timeout) {
  std::unique_lock lock(mutex_);
  outbox_filled_.wait_for(lock, std::chrono::milliseconds(timeout),
                          [&] { return closed_ || (!shipments_.empty() && !shipments_.back().sent); });
  std::vector<Message> messages;
  for (Shipment& shipment : shipments_) {
    if (!std::exchange(shipment.sent, true))
      messages.push_back({topics_.decisions, "", shipment.record.SerializeAsString()});
  }
  return messages;
}

int64_t Desk::Resume() {
  const std::shared_ptr<const Knowledge> known = knowledge();
  const std::lock_guard lock(mutex_);
  book_.StartAt(known->start);
  return next_offset_ = known->start.offset;
}

absl::Status Desk::Follow(const Batch& batch) {
  for (const Record& stored : batch.records) {
    if (stored.offset < next_offset_) continue;  // read again after an error further on
    ASSIGN_OR_RETURN(const wire::DecisionRecord record, ReadDecisionRecord(batch.partition, stored));
    std::array<bool, kEntriesPerRecord> erased{};
    for (int i = 0; i < record.entries_size(); ++i) {
      const wire::Proposal& proposal = record.entries(i).proposal();
      erased[i] = record.entries(i).has_proposal() &&
                  customers_.ErasedThrough(proposal.customer_id()) > ErasedThrough(proposal);
    }
    Shipment ours;  // outlives the lock, so that its calls finish outside it
    const std::lock_guard lock(mutex_);
    const auto found =
        std::ranges::find(shipments_, record.ticket(), [](const Shipment& s) { return s.record.ticket(); });
    if (found != shipments_.end()) {
      ours = std::move(*found);
      shipments_.erase(found);
      log_is_down_ = false;
    }
    for (int i = 0; i < record.entries_size(); ++i) {
      Apply(record.entries(i), PlaceOf(stored.offset, i), erased[i],
            i < ours.waiters.size() ? &ours.waiters[i] : nullptr);
    }
    next_offset_ = stored.offset + 1;
  }
  return absl::OkStatus();
}

void Desk::Apply(const Entry& entry, Place place, bool erased, Waiter* waiter) {
  v1::Receipt receipt = v1::RECEIPT_UNKNOWN_DECISION;
  if (entry.has_proposal()) {
    const Decision* standing = erased ? nullptr : book_.Propose(entry.proposal(), place);
    if (!waiter) return;
    if (standing) {
      waiter->choice->AnswerWith(*standing, *waiter->response);
    } else {
      waiter->choice->AnswerNothing(erased ? Response::REASON_ERASED : Response::REASON_UNAVAILABLE, *waiter->response);
    }
    ++counts_.answers[waiter->response->reason()];
  } else if (entry.has_seal()) {
    book_.Seal(entry.seal().edition(), entry.seal().through());
  } else if (const auto rewarded = book_.Find(entry.outcome().decision_id()); rewarded.decision) {
    receipt = ReceiptFor(rewarded, rewarded.decision->outcome.has_value());
    if (receipt == v1::RECEIPT_RECORDED) rewarded.decision->outcome = entry.outcome().value();
  } else if (const auto shown = book_.Find(entry.shown()); shown.decision) {
    receipt = ReceiptFor(shown, shown.decision->shown);
    if (receipt == v1::RECEIPT_RECORDED) shown.decision->shown = true;
  } else if (const auto withdrawn = book_.Find(entry.withdrawn()); withdrawn.decision) {
    // It keeps its cool-down, because a retry may have been given it in the meantime.
    withdrawn.decision->withdrawn = true;
  }
  if (waiter && waiter->receive) waiter->receive(receipt);
}

// A proposal that was sent may yet reach the log, although its caller is told to do nothing. It is followed by a
// withdrawal, which is repeated until it gets through.
void Desk::GiveUp(Timestamp due, std::vector<Shipment>& finished) {
  for (; !shipments_.empty() && shipments_.front().deadline <= due; shipments_.pop_front()) {
    finished.push_back(std::move(shipments_.front()));
    log_is_down_ = true;
  }
  for (Shipment& shipment : finished) {
    for (int i = 0; i < shipment.record.entries_size(); ++i) {
      const Entry& entry = shipment.record.entries(i);
      const Waiter& waiter = shipment.waiters[i];
      if (waiter.receive) waiter.call->status = NotRecorded();
      if (entry.has_withdrawn()) Enqueue({}) = entry;
      if (!waiter.choice) continue;
      waiter.choice->AnswerNothing(Response::REASON_UNAVAILABLE, *waiter.response);
      ++counts_.answers[Response::REASON_UNAVAILABLE];
      if (shipment.sent) Enqueue({}).set_withdrawn(entry.proposal().id());
    }
  }
  if (log_is_down_ && shipments_.empty()) OpenShipment();  // an empty record, to learn when the log is back
}

void Desk::Tidy() {
  const Timestamp now = Now();
  const std::shared_ptr<const Knowledge> known = knowledge();
  std::vector<std::string> erasures;
  {
    const std::lock_guard lock(side_mutex_);
    erasures.swap(erasures_);
  }
  std::vector<Shipment> finished;
  const std::lock_guard lock(mutex_);
  GiveUp(wall_(), finished);
  const auto erased = [this](const Decision& decision) { return IsErased(decision); };
  for (const std::string& customer : erasures) book_.Erase(customer, erased);
  // Some erasures come with no notice, as when a scorer that fell behind loads its customers afresh.
  book_.Sweep(kSweptAtOnce, erased);
  book_.Trim(known->start.offset);
  int drops = 0;
  book_.Drop([&](uint64_t edition, const Decision& decision) {
    const auto entry = std::ranges::find(known->campaigns, edition, &Knowledge::Entry::edition);
    const bool closed = entry == known->campaigns.end() ? decision.window_end() <= now
                                                        : decision.place <= entry->learning.closed_through;
    return closed && (decision.cooldown_end() <= now || IsMisdated(decision.time, now)) && ++drops <= kMostDropsAtOnce;
  });
}

void Desk::Close() {
  std::vector<Shipment> finished;
  const std::lock_guard lock(mutex_);
  closed_ = true;
  GiveUp(kLatestTime, finished);
  outbox_filled_.notify_all();
}

void Desk::Erase(std::string_view customer) {
  const std::lock_guard lock(side_mutex_);
  erasures_.emplace_back(customer);
}

void Desk::Learn(std::shared_ptr<const Knowledge> knowledge) {
  const std::lock_guard lock(side_mutex_);
  knowledge_.swap(knowledge);
}

std::shared_ptr<const Knowledge> Desk::knowledge() const {
  const std::lock_guard lock(side_mutex_);
  return knowledge_;
}

Desk::Counts Desk::counts() const {
  const std::lock_guard lock(mutex_);
  return {counts_.answers, counts_.rewards, static_cast<int64_t>(book_.size())};
}

Timestamp Desk::Now() const { return options_.clock == DecisionClock::kWall ? wall_() : customers_.Times().latest; }

// The stream is a second witness, in case it is this scorer's clock that is wrong.
bool Desk::IsMisdated(Timestamp time, Timestamp now) const {
  return options_.clock == DecisionClock::kWall && time > now + kDay && time > customers_.Times().latest + kDay;
}

bool Desk::IsErased(const Decision& decision) const {
  return decision.customer.empty() || customers_.ErasedThrough(decision.customer) > decision.erased_through;
}

void Desk::WithBook(absl::FunctionRef<void(Book&, int64_t)> visit) {
  const std::lock_guard lock(mutex_);
  visit(book_, next_offset_);
}

}  // namespace segue::bandit
