#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <memory>
#include <vector>

#include "base/crew.h"
#include "log/log.h"

namespace segue {

// Tells when a reader has passed the ends that some partitions had at one moment.
class CatchUp {
 public:
  static absl::StatusOr<CatchUp> ToEnds(Log& log, const std::vector<Position>& from);

  // Visits one poll's batches, on every core if they are large enough to pay for that. Gives the first error.
  absl::Status VisitSideBySide(const std::vector<Batch>& batches, absl::FunctionRef<absl::Status(const Batch&)> visit);
  void Passed(const Partition& partition, int64_t next_offset);
  bool done() const { return ends_.empty(); }

 private:
  std::map<Partition, int64_t> ends_;
  std::unique_ptr<Crew> crew_;
};

// Reads from the given positions at least to the partitions' present ends, waiting for open transactions to finish.
// `visit` is also called with an empty batch while nothing arrives, and may return an error to give up.
absl::Status ReadToEnd(Log& log, const std::vector<Position>& from, absl::FunctionRef<absl::Status(const Batch&)> visit,
                       bool side_by_side = false);

}  // namespace segue
