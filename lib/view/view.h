#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "store/catch_up.h"
#include "view/chronicle.h"
#include "view/ledger_view.h"

namespace segue {

// Everything that a scorer answers from, kept in step with the log. One thread calls Follow; the rest is thread-safe,
// and goes on answering from what it has when the log does not.
class View {
 public:
  struct State {
    Chronicle chronicle;
    wire::ClockState clock;
    std::vector<wire::ShardState> shards;
    std::vector<int64_t> ledger_offsets;
    int64_t bad_records = 0;  // such as corrupt models, which are passed over

    // Whether everything written to the ingest topic before `offset` has taken full effect.
    bool HasSettled(int64_t offset) const;
  };

  View(Log& log, PipelineOptions options);

  // Reads what the log has, waiting up to `timeout`, and says whether there was anything. Call it again after an error.
  absl::StatusOr<bool> Follow(Duration timeout);
  // `listener` is called on Follow's thread with each erased customer's stored id. Add it before following.
  void OnErasure(std::function<void(const std::string&)> listener) {
    erasure_listeners_.push_back(std::move(listener));
  }

  // True from when it first caught up.
  bool ready() const { return ready_; }
  std::shared_ptr<const Moment> Now() const;
  const LedgerView& ledgers() const { return ledgers_; }
  const PipelineOptions& options() const { return options_; }

  // These hold up Follow while their functions run.
  void Inspect(absl::FunctionRef<void(const State&)> inspect) const;
  bool WaitUntil(absl::FunctionRef<bool(const State&)> condition, Duration timeout) const;

 private:
  struct ShardNews {
    std::optional<wire::ShardState> state;
    std::optional<int64_t> next_offset;
    std::vector<std::string> erased;
  };

  absl::Status StartReading();
  absl::Status ReadAll(const std::vector<Batch>& batches);
  absl::Status Read(const Batch& batch);
  // Safe for several shards at once.
  absl::Status ReadLedgers(const Batch& batch);
  absl::Status Publish();

  Log& log_;
  const PipelineOptions options_;
  const Topics topics_;
  LedgerView ledgers_;
  std::atomic<bool> ready_ = false;

  mutable std::mutex moment_mutex_;
  std::shared_ptr<const Moment> moment_ = std::make_shared<Moment>();

  mutable std::mutex state_mutex_;
  mutable std::condition_variable state_changed_;
  State state_;

  // Follow's own.
  std::unique_ptr<Reader> reader_;
  std::optional<CatchUp> catching_up_;
  std::unique_ptr<LedgerView> replacement_;  // filled aside while catching up, at the start or after an error
  std::vector<ShardNews> unpublished_shards_;
  std::vector<Batch> unpublished_models_;
  std::vector<uint8_t> skips_restatements_;
  std::deque<std::pair<int64_t, Timestamp>> unconfirmed_ticks_;
  std::vector<std::function<void(const std::string&)>> erasure_listeners_;
};

}  // namespace segue
