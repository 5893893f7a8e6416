#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "decisions/sharded_map.h"
#include "model/model.h"

namespace segue::store::v1 {
class Proposal;
}

namespace segue::bandit {

// Orders the entries of the decisions topic.
using Place = int64_t;
inline constexpr int kEntriesPerRecord = 256;
inline constexpr Place kBeforeAll = -1;
constexpr Place PlaceOf(int64_t offset, int entry) { return offset * kEntriesPerRecord + entry; }

// The customer's last erasure before the proposal, or kNever.
Timestamp ErasedThrough(const store::v1::Proposal& proposal);

// What many decisions have in common.
struct Terms {
  std::string campaign;
  std::vector<std::string> eligible;
  Duration cooldown = 0;
  Duration reward_window = 0;
  bool needs_confirmation = false;

  auto operator<=>(const Terms&) const = default;
};

struct Decision {
  uint64_t id = 0;
  uint64_t earlier_id = 0;  // the customer's decision before it in the campaign
  Place place = 0;
  std::string customer;  // empty once erased
  std::shared_ptr<const Terms> terms;
  Timestamp time = 0;
  Timestamp erased_through = kNever;  // as in its proposal
  uint64_t model_version = 0;
  double probability = 1;
  std::optional<double> outcome;  // as reported by a caller
  SegmentId segment = kNoSegment;
  uint8_t range = 0;
  uint8_t action_index = 0;
  bool holdout = false;
  bool shown = false;
  bool withdrawn = false;

  const std::string& action() const { return terms->eligible[action_index]; }
  Timestamp cooldown_end() const { return time + terms->cooldown; }
  Timestamp window_end() const { return time + terms->reward_window; }
};

// The decisions that are in their cool-down or reward window. Everyone who applies the decisions topic in order gets
// the same ones, which is how scorers agree without talking. Not thread-safe.
class Book {
 public:
  // One edition of a campaign.
  struct Run {
    std::deque<Decision> decisions;  // in log order
    Place sealed = kBeforeAll;       // rewards come too late for decisions up to here
    Place swept = kBeforeAll;

    std::deque<Decision>::const_iterator After(Place place) const;
  };
  struct Found {
    Decision* decision = nullptr;
    bool sealed = false;
  };

  // Where a reader can begin and still arrive at the same decisions.
  struct Start {
    int64_t offset = 0;
    std::vector<Place> beaten;  // proposals from there on that lost to a decision before it
  };
  using IsErased = std::function<bool(const Decision&)>;

  // Call it before the first proposal.
  void StartAt(const Start& start);
  // For a book that has been given everything before `next_offset`.
  Start LatestStart(int64_t next_offset) const;

  // Returns the decision that stands afterwards: this one, or the one that came first. Null if that is long finished.
  const Decision* Propose(const store::v1::Proposal& proposal, Place place);
  void Seal(uint64_t edition, Place through);
  // Forgets those of the customer's decisions that are erased, from each campaign's latest back.
  void Erase(std::string_view customer, const IsErased& erased);
  // The same for anybody's: each call looks at the next `count` decisions of every edition, round and round.
  void Sweep(int count, const IsErased& erased);
  // Drops each edition's oldest decisions, for as long as they are finished with.
  void Drop(const std::function<bool(uint64_t edition, const Decision&)>& finished);
  // Lets go of what only a reader that starts before `offset` would need.
  void Trim(int64_t offset);

  Found Find(uint64_t id);
  const Decision* Latest(std::string_view campaign, std::string_view customer) const;
  const Run& RunOf(uint64_t edition) { return runs_[edition]; }
  size_t size() const { return by_id_.size(); }

 private:
  using Key = std::pair<std::string_view, std::string_view>;  // campaign and customer, held by the decision

  std::optional<int64_t> OldestOffset() const;
  void Forget(Decision& decision);
  void Unlist(const Decision& decision);

  std::map<uint64_t, Run> runs_;
  std::set<std::string> campaigns_;
  absl::flat_hash_map<uint64_t, std::shared_ptr<const Terms>> terms_;  // by hash
  ShardedMap<uint64_t, std::pair<Decision*, const Run*>> by_id_;
  ShardedMap<Key, Decision*> latest_;
  std::map<Place, Place> beaten_by_;  // proposals that lost to a decision in an earlier record
};

}  // namespace segue::bandit
