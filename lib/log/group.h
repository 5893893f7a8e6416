#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "log/log.h"

namespace segue {

// Who holds which partition in one group of a local log. A partition moves when its holder next polls, so work in
// progress is not wasted; a holder that keeps another member waiting for too long is expelled. Not thread-safe.
class Group {
 public:
  struct Moves {
    std::vector<Partition> released;
    std::vector<Partition> taken;
    bool waiting = false;  // for a partition that another member still holds
  };

  // Returns the new member's id.
  int Join(std::vector<Partition> wanted);
  void Leave(int id);
  bool Has(int id) const { return members_.contains(id); }
  // A member is not expelled while its commit is being written.
  void SetCommitting(int id, bool committing) { members_.at(id).committing = committing; }

  // Brings a member closer to its share.
  Moves Settle(int id, Timestamp now, Duration patience);

 private:
  struct Seat {
    std::vector<Partition> wanted;
    std::optional<Timestamp> awaited_since;
    bool committing = false;
    bool settled = false;
  };

  int RightfulHolder(const Partition& partition) const;
  void Unsettle();

  std::map<int, Seat> members_;
  std::map<Partition, int> holders_;
  int next_id_ = 0;
};

}  // namespace segue
