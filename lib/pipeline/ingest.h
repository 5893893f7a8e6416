#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <span>
#include <string>

#include "base/event.h"
#include "log/log.h"
#include "store/topics.h"

// The records that enter the pipeline other than through a user's topic.
namespace segue {

// Calls `send` with each pack and the number of events packed so far, until it fails.
absl::Status ForEachPack(std::span<const Event> events, absl::FunctionRef<absl::Status(std::string, size_t)> send);

Message PackMessage(const Topics& topics, std::string packed);
Message RejectMessage(const Topics& topics, std::string reject);
// Once View::State::HasSettled(its offset + 1), all that came before it has taken effect.
Message EndMarkMessage(const Topics& topics);
// `command` is a serialised v1::Command. A refit goes by way of the clock, which has the shards send fresh snapshots.
// An empty refit only describes the model in force anew, if there is one.
Message CommandMessage(const Topics& topics, std::string command, bool refit);

}  // namespace segue
