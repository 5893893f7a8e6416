#include "log/kafka_fencer.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "base/status.h"
#include "log/kafka_producer.h"

namespace segue::kafka {
namespace {

constexpr std::chrono::seconds kPeriod{1};
constexpr int kTimeout = 2000;  // milliseconds for each request

void AddWriters(const std::vector<Position>& positions, std::set<std::string>& writers) {
  for (const Position& position : positions) writers.insert(Stamp::Decode(position.note).writer);
}

}  // namespace

Fencer::Fencer(const Admin& admin, const Archive& archive, const Client& member, std::string group, std::string name)
    : admin_(admin),
      archive_(archive),
      member_(member),
      group_(std::move(group)),
      harmless_{"", std::move(name)},
      thread_([this] { Run(); }) {}

Fencer::~Fencer() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Fencer::Investigate(const std::vector<Position>& last) {
  const std::lock_guard lock(mutex_);
  AddWriters(last, suspects_);
  asked_ = true;
  wake_.notify_one();
}

void Fencer::Run() {
  std::set<std::string> suspects;  // kept until a sweep succeeds, since new commits overwrite their names
  bool owed = false;
  while (true) {
    {
      std::unique_lock lock(mutex_);
      wake_.wait_for(lock, kPeriod, [this] { return asked_ || closing_; });
      if (closing_) return;
      owed |= std::exchange(asked_, false);
      suspects.merge(std::exchange(suspects_, {}));
    }
    if (!owed && std::chrono::steady_clock::now() - reassured_.load() < kPeriod) continue;
    const absl::Status status = Sweep(suspects);
    owed = !status.ok();
    if (owed) {
      spdlog::debug("cannot yet fence the departed members of {}: {}", group_, status.ToString());
    } else {
      suspects.clear();
    }
  }
}

absl::Status Fencer::Sweep(std::set<std::string> writers) {
  ASSIGN_OR_RETURN(const std::vector<Position> last, admin_.LastPositions(group_, kTimeout));
  AddWriters(last, writers);
  // Trouble with the archive must not spare those who are known.
  const absl::StatusOr<std::vector<Position>> unsettled = archive_.Unsettled(member_, kTimeout);
  if (unsettled.ok()) AddWriters(*unsettled, writers);
  std::erase_if(writers, [this](const std::string& name) { return harmless_.contains(name); });
  if (writers.empty() || closing_) return unsettled.status();

  // Asked last, so that a writer who has only just joined is listed.
  ASSIGN_OR_RETURN(const std::vector<std::string> present, admin_.ClientsOf(group_, kTimeout));
  for (const std::string& name : present) writers.erase(name);
  for (const std::string& name : writers) {
    if (closing_) break;
    ASSIGN_OR_RETURN(const std::unique_ptr<Transactor> successor, Transactor::Open(member_.cluster(), name));
    RETURN_IF_ERROR(successor->Claim(kTimeout));
    harmless_.insert(name);
  }
  return unsettled.status();
}

}  // namespace segue::kafka
