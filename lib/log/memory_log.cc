#include "log/memory_log.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "log/local_log.h"
#include "log/rules.h"

namespace segue {
namespace {

class MemoryStore final : public Store {
 public:
  absl::StatusOr<Contents> Load() override { return Contents(); }

  absl::Status Write(std::span<Change* const> changes, Timestamp /*now*/) override {
    const std::lock_guard lock(mutex_);
    for (Change* change : changes) {
      for (Message& message : change->messages) {
        partitions_[message.to].entries.push_back(
            std::make_shared<const Entry>(Entry{std::move(message.key), std::move(message.value)}));
      }
      for (const Position& start : change->starts) {
        Kept& kept = partitions_[start.partition];
        for (; kept.start < start.offset; ++kept.start) kept.entries.pop_front();
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Batch> Read(const Partition& partition, OffsetRange range, size_t max_bytes) override {
    const std::lock_guard lock(mutex_);
    const Kept& kept = partitions_[partition];
    // A trim is applied here before the log announces it, and must not look like a gap.
    if (range.start < kept.start) return Batch{.partition = partition, .next_offset = range.start};
    const auto shared = std::make_shared<std::vector<std::shared_ptr<const Entry>>>();
    Batch batch{.partition = partition, .next_offset = range.start, .storage = shared};
    for (size_t bytes = 0; batch.next_offset < range.end && bytes < max_bytes; ++batch.next_offset) {
      const Entry& entry = *shared->emplace_back(kept.entries[batch.next_offset - kept.start]);
      const std::string_view value = entry.value ? *entry.value : std::string_view();
      batch.records.push_back({batch.next_offset, entry.key, value, !entry.value});
      bytes += entry.key.size() + value.size() + kRecordOverhead;
    }
    return batch;
  }

 private:
  struct Entry {
    std::string key;
    std::optional<std::string> value;
  };

  struct Kept {
    int64_t start = 0;
    std::deque<std::shared_ptr<const Entry>> entries;
  };

  std::mutex mutex_;
  std::map<Partition, Kept> partitions_;
};

}  // namespace

std::unique_ptr<Log> OpenMemoryLog(LocalOptions options) {
  options.tidy_interval = 0;
  return *OpenLocalLog(std::make_unique<MemoryStore>(), std::move(options));
}

}  // namespace segue
