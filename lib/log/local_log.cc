#include "log/local_log.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "base/status.h"
#include "log/group.h"
#include "log/rules.h"

namespace segue {
namespace {

using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;

Clock::time_point After(Duration timeout) {
  return Clock::now() + std::chrono::milliseconds(std::min(timeout, 365 * kDay));
}

struct Cursor {
  const OffsetRange* range;  // the partition's, read under the log's mutex
  int64_t next;
};
using Cursors = std::map<Partition, Cursor>;

class LocalLog final : public Log {
 public:
  LocalLog(std::unique_ptr<Store> store, Store::Contents contents, LocalOptions options)
      : store_(std::move(store)), options_(std::move(options)), contents_(std::move(contents)) {
    if (options_.tidy_interval > 0) tidier_ = std::thread([this] { KeepTidy(); });
  }

  ~LocalLog() override {
    Lock lock(mutex_);
    closing_ = true;
    lock.unlock();
    closed_.notify_all();
    if (tidier_.joinable()) tidier_.join();
  }

  absl::Status EnsureTopics(const std::vector<TopicSpec>& topics) override {
    const std::lock_guard one_at_a_time(setup_mutex_);
    Lock lock(mutex_);
    for (const TopicSpec& spec : topics) {
      if (spec.partitions < 1) return absl::InvalidArgumentError("topic " + spec.name + " needs a partition");
      if (const auto found = contents_.topics.find(spec.name); found != contents_.topics.end()) {
        const TopicSpec& old = found->second.spec;
        RETURN_IF_ERROR(CheckPartitionCount(spec, old.partitions));
        if (!spec.owned || (old.compacted == spec.compacted && old.retention == spec.retention)) continue;
        if (old.compacted && !spec.compacted) {
          return absl::FailedPreconditionError("topic " + spec.name + " is compacted, which would lose records");
        }
      }
      RETURN_IF_ERROR(Write(lock, {.topics = {spec}}).status());
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<OffsetRange>> Offsets(const std::string& topic) override {
    const Lock lock(mutex_);
    const auto found = contents_.topics.find(topic);
    if (found == contents_.topics.end()) return NoSuchTopic(topic);
    return found->second.ranges;
  }

  absl::Status Trim(const Partition& partition, int64_t offset) override {
    Lock lock(mutex_);
    const OffsetRange* range = RangeOf(partition);
    if (range == nullptr) return NoSuchTopic(NameOf(partition));
    if (offset > range->end) return absl::OutOfRangeError("cannot trim past the end of " + NameOf(partition));
    if (offset <= range->start) return absl::OkStatus();
    return Write(lock, {.starts = {{partition, offset}}}).status();
  }

  absl::StatusOr<std::unique_ptr<Reader>> OpenReader(const std::vector<Position>& from) override;
  absl::StatusOr<std::unique_ptr<Writer>> OpenWriter() override;
  absl::StatusOr<std::unique_ptr<Member>> Join(const std::string& group,
                                               const std::vector<std::string>& topics) override;
  void Interrupt() override {}  // a local log is never out of reach

 private:
  class LocalReader;
  class LocalWriter;
  class LocalMember;

  struct Pending {
    Store::Change change;
    std::optional<absl::Status> outcome;
  };

  OffsetRange* RangeOf(const Partition& partition) {
    const auto found = contents_.topics.find(partition.topic);
    if (found == contents_.topics.end() || static_cast<size_t>(partition.index) >= found->second.ranges.size()) {
      return nullptr;
    }
    return &found->second.ranges[partition.index];
  }

  // Group commit: whoever finds the store free writes for everyone who is waiting.
  absl::StatusOr<std::vector<int64_t>> Write(Lock& lock, Store::Change change,
                                             Clock::time_point deadline = After(kDay)) {
    RETURN_IF_ERROR(CheckSizes(change.messages));
    for (const Message& message : change.messages) {
      if (RangeOf(message.to) == nullptr) return NoSuchTopic(NameOf(message.to));
    }
    const auto pending = std::make_shared<Pending>(Pending{std::move(change)});
    queue_.push_back(pending);
    if (!written_.wait_until(lock, deadline, [&] { return pending->outcome || !writing_; })) {
      std::erase(queue_, pending);
      return absl::DeadlineExceededError("the log's disk is too slow");
    }
    if (!pending->outcome) WriteQueue(lock);
    RETURN_IF_ERROR(*pending->outcome);
    return std::move(pending->change.offsets);
  }

  void WriteQueue(Lock& lock) {
    const auto taken = std::exchange(queue_, {});
    std::vector<Store::Change*> changes;
    std::map<OffsetRange*, int64_t> ends;
    for (const auto& pending : taken) {
      changes.push_back(&pending->change);
      for (const Message& message : pending->change.messages) {
        OffsetRange* range = RangeOf(message.to);
        pending->change.offsets.push_back(ends.try_emplace(range, range->end).first->second++);
      }
    }
    writing_ = true;
    lock.unlock();
    const absl::Status outcome = store_->Write(changes, options_.clock());
    lock.lock();
    writing_ = false;
    if (outcome.ok()) {
      for (const auto& [range, end] : ends) range->end = end;
      for (const Store::Change* change : changes) Publish(*change);
    }
    for (const auto& pending : taken) pending->outcome = outcome;
    written_.notify_all();
    news_.notify_all();
  }

  void Publish(const Store::Change& change) {
    for (const TopicSpec& spec : change.topics) {
      contents_.topics[spec.name].spec = spec;
      contents_.topics[spec.name].ranges.resize(spec.partitions);
    }
    for (const Position& position : change.positions) contents_.positions[change.group][position.partition] = position;
    for (const Position& start : change.starts) {
      OffsetRange* range = RangeOf(start.partition);
      range->start = std::max(range->start, start.offset);
    }
  }

  // Reads on from every cursor that is behind. It returns nothing only if it kept the lock and none is.
  absl::StatusOr<std::vector<Batch>> Fetch(Lock& lock, Cursors& cursors, absl::StatusCode gone) {
    const auto behind = [](const auto& entry) { return entry.second.next != entry.second.range->end; };
    const size_t share = kPollBytes / std::max<size_t>(1, std::ranges::count_if(cursors, behind));
    std::vector<Batch> batches;
    for (auto& [partition, cursor] : cursors) {
      while (cursor.next != cursor.range->end) {
        const OffsetRange wanted{cursor.next == kLogStart ? cursor.range->start : cursor.next, cursor.range->end};
        if (wanted.start < cursor.range->start || wanted.start > wanted.end) {
          return RecordsGone(gone, partition, cursor.next);
        }
        lock.unlock();
        absl::StatusOr<Batch> batch = store_->Read(partition, wanted, share);
        lock.lock();
        RETURN_IF_ERROR(batch.status());
        const bool refused = batch->next_offset == wanted.start && wanted.start < wanted.end;
        if (refused || wanted.start < cursor.range->start) continue;  // a trim overtook the read
        batches.push_back(*std::move(batch));
        break;
      }
    }
    for (const Batch& batch : batches) cursors.at(batch.partition).next = batch.next_offset;
    return batches;
  }

  void KeepTidy() {
    const auto round = [this]() -> absl::Status {
      ASSIGN_OR_RETURN(const std::vector<Position> trims, store_->Expired(options_.clock()));
      for (const Position& trim : trims) RETURN_IF_ERROR(Trim(trim.partition, trim.offset));
      return store_->Reclaim(options_.clock());
    };
    Lock lock(mutex_);
    while (!closed_.wait_until(lock, After(options_.tidy_interval), [this] { return closing_; })) {
      lock.unlock();
      if (const absl::Status status = round(); !status.ok()) spdlog::warn("tidying the log: {}", status.ToString());
      lock.lock();
    }
  }

  const std::unique_ptr<Store> store_;
  const LocalOptions options_;
  std::mutex setup_mutex_;  // taken before mutex_, by calls that write what they found missing

  std::mutex mutex_;
  Store::Contents contents_;  // what is durable, and so visible
  std::map<std::string, Group> groups_;
  std::vector<std::shared_ptr<Pending>> queue_;
  bool writing_ = false;
  bool closing_ = false;
  std::condition_variable written_;
  std::condition_variable news_;  // records arrived or partitions moved
  std::condition_variable closed_;
  std::thread tidier_;
};

class LocalLog::LocalReader final : public Reader {
 public:
  LocalReader(LocalLog& log, Cursors cursors) : log_(log), cursors_(std::move(cursors)) {}

  absl::StatusOr<std::vector<Batch>> Poll(Duration timeout) override {
    const auto deadline = After(timeout);
    Lock lock(log_.mutex_);
    while (true) {
      auto batches = log_.Fetch(lock, cursors_, absl::StatusCode::kOutOfRange);
      if (!batches.ok() || !batches->empty() || Clock::now() >= deadline) return batches;
      log_.news_.wait_until(lock, deadline);
    }
  }

 private:
  LocalLog& log_;
  Cursors cursors_;
};

class LocalLog::LocalWriter final : public Writer {
 public:
  explicit LocalWriter(LocalLog& log) : log_(log) {}

  absl::StatusOr<std::vector<int64_t>> Append(std::vector<Message> messages, Duration timeout) override {
    Lock lock(log_.mutex_);
    return log_.Write(lock, {.messages = std::move(messages)}, After(timeout));
  }

 private:
  LocalLog& log_;
};

class LocalLog::LocalMember final : public Member {
 public:
  // The caller holds the log's mutex.
  LocalMember(LocalLog& log, const std::string& group, std::vector<Partition> wanted)
      : log_(log), name_(group), group_(log.groups_[group]), id_(group_.Join(std::move(wanted))) {
    log_.news_.notify_all();
  }

  ~LocalMember() override {
    const Lock lock(log_.mutex_);
    group_.Leave(id_);
    log_.news_.notify_all();
  }

  absl::StatusOr<Polled> Poll(Duration timeout) override {
    if (failed_) return Finished();
    auto polled = TryPoll(After(timeout));
    failed_ = !polled.ok();
    return polled;
  }

  absl::StatusOr<std::vector<int64_t>> Commit(std::vector<Message> messages,
                                              const std::vector<Position>& positions) override {
    if (std::exchange(failed_, true)) return Finished();
    RETURN_IF_ERROR(CheckPositions(positions));
    Lock lock(log_.mutex_);
    const auto held = [this](const Position& position) { return cursors_.contains(position.partition); };
    if (!group_.Has(id_) || !std::ranges::all_of(positions, held)) return Fenced();
    group_.SetCommitting(id_, true);
    auto offsets = log_.Write(lock, {.messages = std::move(messages), .group = name_, .positions = positions});
    group_.SetCommitting(id_, false);
    failed_ = !offsets.ok();
    return offsets;
  }

 private:
  absl::StatusOr<Polled> TryPoll(Clock::time_point deadline) {
    Lock lock(log_.mutex_);
    while (true) {
      if (!group_.Has(id_)) return Fenced();
      Group::Moves moves = group_.Settle(id_, log_.options_.clock(), log_.options_.patience);
      Polled polled{.revoked = std::move(moves.released)};
      for (const Partition& partition : polled.revoked) cursors_.erase(partition);
      if (!polled.revoked.empty()) log_.news_.notify_all();
      for (const Partition& partition : moves.taken) {
        polled.assigned.push_back(log_.contents_.positions.at(name_).at(partition));
        cursors_[partition] = {log_.RangeOf(partition), polled.assigned.back().offset};
      }
      ASSIGN_OR_RETURN(polled.batches, log_.Fetch(lock, cursors_, absl::StatusCode::kDataLoss));
      if (!polled.revoked.empty() || !polled.assigned.empty() || !polled.batches.empty()) return polled;
      if (Clock::now() >= deadline) return polled;
      // Nothing announces that patience has run out.
      log_.news_.wait_until(lock, moves.waiting ? std::min(deadline, After(50)) : deadline);
    }
  }

  LocalLog& log_;
  const std::string name_;
  Group& group_;
  const int id_;
  Cursors cursors_;
  bool failed_ = false;
};

absl::StatusOr<std::unique_ptr<Reader>> LocalLog::OpenReader(const std::vector<Position>& from) {
  const Lock lock(mutex_);
  Cursors cursors;
  for (const Position& position : from) {
    const OffsetRange* range = RangeOf(position.partition);
    if (range == nullptr) return NoSuchTopic(NameOf(position.partition));
    cursors[position.partition] = {range, position.offset};
  }
  return std::make_unique<LocalReader>(*this, std::move(cursors));
}

absl::StatusOr<std::unique_ptr<Writer>> LocalLog::OpenWriter() { return std::make_unique<LocalWriter>(*this); }

absl::StatusOr<std::unique_ptr<Member>> LocalLog::Join(const std::string& group,
                                                       const std::vector<std::string>& topics) {
  const std::lock_guard one_at_a_time(setup_mutex_);
  Lock lock(mutex_);
  std::vector<Partition> wanted;
  // A stored position at the log's start tells retention that the group has yet to read the partition.
  Store::Change unread{.group = group};
  for (const std::string& topic : topics) {
    const auto found = contents_.topics.find(topic);
    if (found == contents_.topics.end()) return NoSuchTopic(topic);
    for (int index = 0; index < found->second.spec.partitions; ++index) {
      wanted.push_back({topic, index});
      if (!contents_.positions[group].contains(wanted.back())) unread.positions.push_back({wanted.back()});
    }
  }
  if (!unread.positions.empty()) RETURN_IF_ERROR(Write(lock, std::move(unread)).status());
  return std::make_unique<LocalMember>(*this, group, std::move(wanted));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Log>> OpenLocalLog(std::unique_ptr<Store> store, LocalOptions options) {
  ASSIGN_OR_RETURN(Store::Contents contents, store->Load());
  return std::make_unique<LocalLog>(std::move(store), std::move(contents), std::move(options));
}

}  // namespace segue
