#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/hash.h"
#include "decisions/choice.h"
#include "decisions/stored.h"

namespace segue::bandit {

inline constexpr int kMaxBatchDecisions = 1000;

// Answers one scorer's callers. Whatever must be recorded goes into an outbox, and its caller is answered once the
// desk has read it back from the decisions topic, where its place settles what it means.
// Thread-safe. It owns no thread: its owner carries the outbox to the log, and the log back here.
class Desk {
 public:
  // Called once, on any thread, with no lock held. Responses must stay valid until then.
  using Done = std::function<void(const absl::Status&)>;

  struct Counts {
    std::array<int64_t, v1::DecideResponse::Reason_ARRAYSIZE> answers{};
    std::array<int64_t, v1::Receipt_ARRAYSIZE> rewards{};
    int64_t open = 0;
  };

  // `seed` must differ between desks. The references must outlive it.
  Desk(const ActionOptions& options, DecisionTopics topics, const CustomerSource& customers, uint64_t seed,
       std::function<Timestamp()> wall = WallTime);

  void Decide(const v1::DecideRequest& request, v1::DecideResponse& response, Done done);
  void Decide(const v1::BatchDecideRequest& request, v1::BatchDecideResponse& response, Done done);
  void Reward(const v1::RewardRequest& request, v1::RewardResponse& response, Done done);
  void Confirm(const v1::ConfirmShownRequest& request, v1::ConfirmShownResponse& response, Done done);
  // Safe under any of the customer source's locks. Takes effect at the next Tidy.
  void Erase(std::string_view customer);

  // What is to be appended next; waits up to `timeout` for something. A failed append needs no report.
  std::vector<Message> TakeOutbox(Duration timeout);
  // Returns the offset to follow from, by the present knowledge. Call it before the first Follow.
  int64_t Resume();
  // One thread at a time.
  absl::Status Follow(const Batch& batch);
  // Says that the topic has been read to its end. Until then the desk proposes nothing: a proposal made blind could
  // reach the log after the decision that should beat it has been let go.
  void CaughtUp() { caught_up_ = true; }
  // Gives up on callers who have waited too long, and drops what is finished or erased.
  void Tidy();
  // Gives up on all callers, now and later.
  void Close();

  void Learn(std::shared_ptr<const Knowledge> knowledge);
  std::shared_ptr<const Knowledge> knowledge() const;
  Counts counts() const;
  const ActionOptions& options() const { return options_; }
  const DecisionTopics& topics() const { return topics_; }
  const CustomerSource& customers() const { return customers_; }
  // By the clock that decisions follow.
  Timestamp Now() const;
  // Whether a decision's time is so far ahead that its scorer's clock must have been wrong.
  bool IsMisdated(Timestamp time, Timestamp now) const;

  // Whether its customer has been erased since it was made.
  bool IsErased(const Decision& decision) const;

  // For the learner. `visit` runs under the desk's lock, and is told the offset to be read next.
  void WithBook(absl::FunctionRef<void(Book&, int64_t)> visit);
  void Seal(uint64_t edition, Place through);

 private:
  // Finishes when the last entry that holds it lets go.
  struct Call {
    explicit Call(Done finish) : done(std::move(finish)) {}
    ~Call() { done(status); }

    Done done;
    absl::Status status;
  };
  struct Waiter {
    std::shared_ptr<Call> call;
    std::optional<Choice> choice;
    v1::DecideResponse* response = nullptr;
    std::function<void(v1::Receipt)> receive;
  };
  // A record on its way, with a waiter for each entry.
  struct Shipment {
    wire::DecisionRecord record;
    std::vector<Waiter> waiters;
    Timestamp deadline = 0;
    bool sent = false;
  };

  uint64_t NewId() { return MixHash(seed_, ids_++) | 1; }
  void Settle(Choice choice, Timestamp now, v1::DecideResponse& response, const std::shared_ptr<Call>& call);
  void Submit(wire::DecisionEntry entry, std::function<void(v1::Receipt)> receive, Done done);
  bool Accepting() const;
  Shipment& OpenShipment();
  wire::DecisionEntry& Enqueue(Waiter waiter);
  void Apply(const wire::DecisionEntry& entry, Place place, bool erased, Waiter* waiter);
  void GiveUp(Timestamp due, std::vector<Shipment>& finished);

  const ActionOptions& options_;
  const DecisionTopics topics_;
  const CustomerSource& customers_;
  const uint64_t seed_;
  const std::function<Timestamp()> wall_;
  std::atomic<uint64_t> ids_ = 0;
  std::atomic<bool> caught_up_ = false;

  mutable std::mutex side_mutex_;  // for the next two; nothing is called under it
  std::shared_ptr<const Knowledge> knowledge_;
  std::vector<std::string> erasures_;

  mutable std::mutex mutex_;
  std::condition_variable outbox_filled_;
  Book book_;
  int64_t next_offset_ = 0;
  std::deque<Shipment> shipments_;  // oldest first; the unsent ones are the outbox
  bool log_is_down_ = false;        // from a missed deadline until a record of ours comes back
  bool closed_ = false;
  Counts counts_;
};

}  // namespace segue::bandit
