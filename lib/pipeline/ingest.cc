#include "pipeline/ingest.h"

#include "base/status.h"
#include "store/event_pack.h"
#include "store/stored.h"

namespace segue {

absl::Status ForEachPack(std::span<const Event> events, absl::FunctionRef<absl::Status(std::string, size_t)> send) {
  EventPacker packer;
  for (size_t i = 0; i < events.size(); ++i) {
    packer.Add(events[i]);
    if (packer.full() || i + 1 == events.size()) RETURN_IF_ERROR(send(packer.Take(), i + 1));
  }
  return absl::OkStatus();
}

Message PackMessage(const Topics& topics, std::string packed) {
  wire::Stored stored;
  stored.mutable_events()->set_packed(std::move(packed));
  return StoredMessage(topics.ingest(), std::move(stored));
}

Message RejectMessage(const Topics& topics, std::string reject) {
  wire::Stored stored;
  stored.set_reject(std::move(reject));
  return StoredMessage(topics.ingest(), std::move(stored));
}

Message EndMarkMessage(const Topics& topics) {
  wire::Stored stored;
  stored.mutable_end();
  return StoredMessage(topics.ingest(), std::move(stored));
}

Message CommandMessage(const Topics& topics, std::string command, bool refit) {
  wire::Stored stored;
  stored.set_command(std::move(command));
  return StoredMessage(refit ? topics.progress() : topics.snapshots(), std::move(stored));
}

}  // namespace segue
