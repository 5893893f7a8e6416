#include "decisions/courier.h"

#include <spdlog/spdlog.h>

#include "base/status.h"

namespace segue::bandit {

absl::Status Courier::Append(Duration timeout) {
  std::vector<Message> messages = desk_.TakeOutbox(timeout);
  return messages.empty() ? absl::OkStatus() : writer_.Append(std::move(messages), desk_.options().timeout).status();
}

absl::Status Courier::ReadLearned(Duration timeout) {
  return Read(desk_.topics().learned, learned_, timeout, [&](const Batch& batch) -> absl::Status {
    ASSIGN_OR_RETURN(const std::optional<wire::LearningCheckpoint> checkpoint, checkpoints_.Read(batch));
    if (!checkpoint) return absl::OkStatus();
    ASSIGN_OR_RETURN(std::shared_ptr<const Knowledge> knowledge, Knowledge::From(desk_.options(), *checkpoint));
    desk_.Learn(std::move(knowledge));
    return absl::OkStatus();
  });
}

absl::Status Courier::ReadDecisions(Duration timeout) {
  if (decisions_.next_offset == 0 && !decisions_.reader) decisions_.next_offset = desk_.Resume();
  return Read(desk_.topics().decisions, decisions_, timeout, [&](const Batch& batch) { return desk_.Follow(batch); });
}

absl::Status Courier::Read(const Partition& partition, Tail& tail, Duration timeout,
                           absl::FunctionRef<absl::Status(const Batch&)> take) {
  if (!tail.reader) {
    ASSIGN_OR_RETURN(const std::vector<OffsetRange> ranges, log_.Offsets(partition.topic));
    if (&tail == &decisions_ && tail.next_offset < ranges.at(0).start) {
      spdlog::warn("{} has dropped records from offset {} that may hold open decisions: raise actions.retention",
                   partition.topic, tail.next_offset);
    }
    const std::vector<Position> from = {{partition, std::max(tail.next_offset, ranges.at(0).start)}};
    ASSIGN_OR_RETURN(tail.catching_up, CatchUp::ToEnds(log_, from));
    ASSIGN_OR_RETURN(tail.reader, log_.OpenReader(from));
  }
  const auto note_progress = [&] {
    if (!tail.catching_up->done()) return;
    if (&tail == &decisions_) desk_.CaughtUp();
    tail.caught_up = true;
  };
  note_progress();
  // The reader is put back only if all goes well; otherwise the next step opens one where this one got to.
  std::unique_ptr<Reader> reader = std::move(tail.reader);
  ASSIGN_OR_RETURN(const std::vector<Batch> batches, reader->Poll(timeout));
  for (const Batch& batch : batches) {
    RETURN_IF_ERROR(take(batch));
    tail.next_offset = batch.next_offset;
    tail.catching_up->Passed(partition, batch.next_offset);
  }
  note_progress();
  tail.reader = std::move(reader);
  return absl::OkStatus();
}

}  // namespace segue::bandit
