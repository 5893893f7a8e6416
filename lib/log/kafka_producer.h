#pragma once

#include <memory>
#include <string>
#include <vector>

#include "log/kafka_client.h"

namespace segue::kafka {

absl::StatusOr<std::unique_ptr<Writer>> OpenWriter(const Cluster& cluster);

class Producer;

// Runs transactions under one transactional id. One thread at a time; finished after any error.
class Transactor {
 public:
  static absl::StatusOr<std::unique_ptr<Transactor>> Open(const Cluster& cluster, const std::string& id);
  ~Transactor();

  // Fences whoever had this id before and aborts their open transaction. The first commit does it if need be.
  absl::Status Claim(Duration timeout);
  absl::StatusOr<std::vector<int64_t>> Commit(std::vector<Message> messages, const PartitionList& positions,
                                              const GroupMetadata& group);

 private:
  explicit Transactor(std::unique_ptr<Producer> producer);
  absl::Status Resume(Duration timeout, const std::string& action, rd_kafka_error_t* (*call)(rd_kafka_t*, int));

  std::unique_ptr<Producer> producer_;
  bool claimed_ = false;
  bool open_ = false;
};

}  // namespace segue::kafka
