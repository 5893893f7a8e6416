#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/crew.h"
#include "features/ledger.h"
#include "pipeline/options.h"
#include "pipeline/worker.h"
#include "view/chronicle.h"

namespace segue {

class Shard;
struct TrainOptions;

// Runs events through the services' own stages, on a log in memory and with no waiting. Uses every core.
class Replay {
 public:
  struct Customer {
    std::string_view id;
    const Ledger* ledger;
  };

  // `progress` is told the share of the events fed so far. `distinct` promises that no event repeats another.
  static absl::StatusOr<std::unique_ptr<Replay>> Run(std::span<const Event> events, PipelineOptions options,
                                                     const TrainOptions& train,
                                                     const std::function<void(double)>& progress = {},
                                                     bool distinct = false);

  // Brings the model's profiles, names and notices up to the last event. Fits a model if no window has closed.
  absl::Status Describe();

  const Chronicle& chronicle() const { return chronicle_; }
  const wire::ClockState& clock() const { return clock_; }
  // The time of the last event, leaving out any that the clock did not trust.
  Timestamp as_of() const { return clock_.last_event(); }
  const PipelineOptions& options() const { return options_; }
  // In the order of their ids.
  const std::vector<Customer>& Customers() const { return customers_; }

 private:
  explicit Replay(PipelineOptions options);

  absl::Status Round();
  absl::Status Feed(std::span<const Event> events, const std::function<void(double)>& progress);
  absl::Status SendAndRead();
  absl::Status RunUntilQuiet();
  std::vector<Shard*> Shards() const;
  void ListCustomers();

  const PipelineOptions options_;
  const std::unique_ptr<Log> log_;
  Timestamp wall_ = WallTime();
  std::unique_ptr<Writer> writer_;
  std::unique_ptr<Reader> reader_;
  std::vector<std::unique_ptr<Worker>> workers_;
  const Worker* left_out_ = nullptr;  // of the rounds
  Chronicle chronicle_;
  wire::ClockState clock_;
  std::vector<Customer> customers_;
  std::vector<Message> unsent_;
  std::atomic<bool> busy_ = false;  // something happened in this round
  std::unique_ptr<Crew> crew_;
};

}  // namespace segue
