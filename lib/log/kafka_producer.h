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
  // Waits only for a connection, for at most `timeout` milliseconds, and lets the claim go on in the background.
  absl::Status BeginClaim(int timeout);
  // `herald` is in the log before anything else of the transaction is sent. Returns the offsets of `messages`.
  absl::StatusOr<std::vector<int64_t>> Commit(std::vector<Message> herald, std::vector<Message> messages,
                                              const PartitionList& positions, const GroupMetadata& group);

 private:
  explicit Transactor(std::unique_ptr<Producer> producer);
  absl::Status Resume(Duration timeout, int slice, const std::string& action,
                      rd_kafka_error_t* (*call)(rd_kafka_t*, int));

  std::unique_ptr<Producer> producer_;
  bool claiming_ = false;
  bool claimed_ = false;
  bool open_ = false;
};

}  // namespace segue::kafka
