#pragma once

#include <algorithm>
#include <memory>
#include <thread>
#include <vector>

#include "common/loop.h"
#include "scorer/part.h"

namespace grpc {
class Server;
}

namespace segue {

// Follows the log into a view, and serves every registered part from it.
class Scorer {
 public:
  static absl::StatusOr<std::unique_ptr<Scorer>> Create(const Settings& settings, Log& log, const Guard& guard,
                                                        Metrics& metrics, HttpServer& http, Lifetime& lifetime);
  // The lifetime must have stopped, and so must the HTTP server.
  ~Scorer();

  absl::Status Start();
  // Lets the calls under way finish, for a few seconds.
  void StopServing();
  bool ready() const { return view_.ready() && std::ranges::all_of(parts_, &ScorerPart::ready); }
  ScorerContext& context() { return context_; }
  const Address& address() const { return address_; }

 private:
  Scorer(const Settings& settings, Log& log, std::unique_ptr<Writer> writer, const Guard& guard, Metrics& metrics,
         HttpServer& http, Lifetime& lifetime);
  absl::Status Listen();

  const std::unique_ptr<Writer> writer_;
  View view_;
  ScorerContext context_;
  Address address_;
  std::vector<std::unique_ptr<ScorerPart>> parts_;
  std::unique_ptr<grpc::Server> server_;
  std::jthread waker_;
  std::unique_ptr<Loop> follower_;
};

}  // namespace segue
