#include "faults/faulty_log.h"

#include "base/status.h"
#include "faults/story.h"

namespace segue {

template <typename Call>
auto FaultyLog::Attempt(Call call, bool commit) -> decltype(call()) {
  switch (before_(commit)) {
    case Fault::kNone:
      return call();
    case Fault::kRetriable:
      return absl::UnavailableError("injected");
    case Fault::kAbortable:
      return absl::AbortedError("injected");
    case Fault::kFatal:
      return absl::InternalError("injected");
    case Fault::kUnknownOutcome:
      std::ignore = call();
  }
  return absl::DeadlineExceededError("injected");
}

// Polls never wait: in a simulation nothing else could run meanwhile.
class FaultyLog::FaultyReader final : public Reader {
 public:
  FaultyReader(FaultyLog& log, std::unique_ptr<Reader> reader) : log_(log), reader_(std::move(reader)) {}

  absl::StatusOr<std::vector<Batch>> Poll(Duration /*timeout*/) override {
    return log_.Attempt([this] { return reader_->Poll(0); });
  }

 private:
  FaultyLog& log_;
  std::unique_ptr<Reader> reader_;
};

class FaultyLog::FaultyMember final : public Member {
 public:
  FaultyMember(FaultyLog& log, std::unique_ptr<Member> member) : log_(log), member_(std::move(member)) {}
  ~FaultyMember() override {
    if (log_.dead_) log_.ghosts_.push_back(std::move(member_));
  }

  absl::StatusOr<Polled> Poll(Duration /*timeout*/) override {
    ASSIGN_OR_RETURN(Polled polled, log_.Attempt([this] { return member_->Poll(0); }));
    if (log_.bug_ != Bug::kNoRewind) return polled;
    for (Batch& batch : polled.batches) {
      const int64_t earlier = std::exchange(log_.read_up_to_[batch.partition], batch.next_offset);
      std::erase_if(batch.records, [earlier](const Record& record) { return record.offset < earlier; });
    }
    return polled;
  }

  absl::StatusOr<std::vector<int64_t>> Commit(std::vector<Message> messages,
                                              const std::vector<Position>& positions) override {
    std::vector<Position> stored = positions;
    for (Position& position : stored) {
      // In a topic that Segue trims, a wrong offset is a loud error. In a user's it is silent.
      if (position.partition.topic != Story::kTopic || position.offset == 0) continue;
      if (log_.bug_ == Bug::kOffsetBehind) --position.offset;
      if (log_.bug_ == Bug::kOffsetAhead) ++position.offset;
    }
    const auto commit = [&] {
      auto offsets = member_->Commit(messages, stored);
      if (!absl::IsAborted(offsets.status())) return offsets;
      ++log_.fenced_commits_;
      if (log_.bug_ == Bug::kNoFencing) std::ignore = (*log_.OpenWriter())->Append(messages, kMinute);
      return offsets;
    };
    return log_.Attempt(commit, true);
  }

 private:
  FaultyLog& log_;
  std::unique_ptr<Member> member_;
};

absl::Status FaultyLog::EnsureTopics(const std::vector<TopicSpec>& topics) {
  return Attempt([&] { return log_.EnsureTopics(topics); });
}

absl::StatusOr<std::vector<OffsetRange>> FaultyLog::Offsets(const std::string& topic) {
  return Attempt([&] { return log_.Offsets(topic); });
}

absl::Status FaultyLog::Trim(const Partition& partition, int64_t offset) {
  return Attempt([&] { return log_.Trim(partition, offset); });
}

absl::StatusOr<std::unique_ptr<Reader>> FaultyLog::OpenReader(const std::vector<Position>& from) {
  ASSIGN_OR_RETURN(auto reader, Attempt([&] { return log_.OpenReader(from); }));
  return std::make_unique<FaultyReader>(*this, std::move(reader));
}

absl::StatusOr<std::unique_ptr<Member>> FaultyLog::Join(const std::string& group,
                                                        const std::vector<std::string>& topics) {
  ASSIGN_OR_RETURN(auto member, Attempt([&] { return log_.Join(group, topics); }));
  return std::make_unique<FaultyMember>(*this, std::move(member));
}

}  // namespace segue
