#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <vector>

#include "log/log.h"

namespace segue {

// Tells when a reader has passed the ends that some partitions had at one moment.
class CatchUp {
 public:
  static absl::StatusOr<CatchUp> ToEnds(Log& log, const std::vector<Position>& from);

  void Passed(const Partition& partition, int64_t next_offset);
  bool done() const { return ends_.empty(); }

 private:
  std::map<Partition, int64_t> ends_;
};

// Reads from the given positions at least to the partitions' present ends, waiting for open transactions to finish.
// `visit` is also called with an empty batch while nothing arrives, and may return an error to give up.
absl::Status ReadToEnd(Log& log, const std::vector<Position>& from,
                       absl::FunctionRef<absl::Status(const Batch&)> visit);

}  // namespace segue
