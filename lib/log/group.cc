#include "log/group.h"

#include <algorithm>

namespace segue {

int Group::Join(std::vector<Partition> wanted) {
  members_[next_id_].wanted = std::move(wanted);
  Unsettle();
  return next_id_++;
}

void Group::Leave(int id) {
  if (members_.erase(id) == 0) return;
  std::erase_if(holders_, [id](const auto& entry) { return entry.second == id; });
  Unsettle();
}

Group::Moves Group::Settle(int id, Timestamp now, Duration patience) {
  Moves moves;
  Seat& seat = members_.at(id);
  seat.awaited_since.reset();
  if (seat.settled) return moves;

  std::vector<int> overdue;
  for (const Partition& partition : seat.wanted) {
    const auto holder = holders_.find(partition);
    if (RightfulHolder(partition) != id) {
      if (holder == holders_.end() || holder->second != id) continue;
      holders_.erase(holder);
      moves.released.push_back(partition);
    } else if (holder == holders_.end()) {
      holders_[partition] = id;
      moves.taken.push_back(partition);
    } else if (holder->second != id) {
      moves.waiting = true;
      Seat& other = members_.at(holder->second);
      if (!other.awaited_since) other.awaited_since = now;
      if (now - *other.awaited_since >= patience && !other.committing) overdue.push_back(holder->second);
    }
  }
  seat.settled = !moves.waiting;
  for (const int other : overdue) Leave(other);
  return moves;
}

// Partitions are dealt out from the oldest member on, so a standby never takes a lone partition.
int Group::RightfulHolder(const Partition& partition) const {
  std::vector<int> candidates;
  for (const auto& [id, seat] : members_) {
    if (std::ranges::find(seat.wanted, partition) != seat.wanted.end()) candidates.push_back(id);
  }
  return candidates[partition.index % candidates.size()];
}

void Group::Unsettle() {
  for (auto& [id, seat] : members_) seat.settled = false;
}

}  // namespace segue
