#include "log/kafka_member.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <utility>

#include "base/status.h"
#include "log/kafka_consumer.h"
#include "log/kafka_fencer.h"
#include "log/kafka_positions.h"
#include "log/kafka_producer.h"
#include "log/rules.h"

namespace segue::kafka {
namespace {

bool AreSame(const Position& a, const Position& b) { return a.offset == b.offset && a.note == b.note; }

// The eager protocol takes every partition away at each rebalance and then offers some. This class hides that: it
// reports only the difference, and only once the offer has come.
class KafkaMember final : public Member {
 public:
  // The name is both the client id and the transactional id. The assignor sorts members by it, so starting it with
  // the time keeps a lone partition with the oldest member.
  KafkaMember(const Cluster& cluster, const Admin& admin, const std::string& group)
      : cluster_(cluster),
        admin_(admin),
        group_(group),
        name_(fmt::format("{}.{:012x}{:08x}", group, WallTime(), std::random_device()())),
        archive_(cluster, admin, group) {}

  absl::Status Join(const std::vector<std::string>& topics) {
    const KafkaOptions& options = cluster_.options;
    const Properties properties{
        {"group.id", group_},
        {"client.id", name_},
        {"partition.assignment.strategy", "range"},
        {"session.timeout.ms", std::to_string(options.session_timeout)},
        {"heartbeat.interval.ms", std::to_string(options.session_timeout / 12)},
        {"max.poll.interval.ms", std::to_string(std::max(options.max_poll_interval, options.session_timeout))},
        {"topic.metadata.refresh.interval.ms", "3000"},
        {"metadata.max.age.ms", "900000"}};
    ASSIGN_OR_RETURN(transactor_, Transactor::Open(cluster_, name_));
    ASSIGN_OR_RETURN(consumer_, Consumer::Open(cluster_, properties, absl::StatusCode::kDataLoss,
                                               [this](const auto* offer) { OnRebalance(offer); }));
    fencer_.emplace(admin_, archive_, client(), group_, name_);
    std::vector<Position> wanted;
    wanted.reserve(topics.size());
    for (const std::string& topic : topics) wanted.push_back({{topic, RD_KAFKA_PARTITION_UA}});
    return client().Check(rd_kafka_subscribe(client().get(), ListOf(wanted).get()), "join " + group_);
  }

  absl::StatusOr<Polled> Poll(Duration timeout) override {
    if (std::exchange(failed_, true)) return Finished();
    const Deadline deadline(timeout);
    do {
      RETURN_IF_ERROR(Advance(deadline.Left(250)));
    } while (news_.revoked.empty() && news_.assigned.empty() && news_.batches.empty() && !deadline.Passed() &&
             !cluster_.interrupted);
    failed_ = false;
    return std::exchange(news_, {});
  }

  absl::StatusOr<std::vector<int64_t>> Commit(std::vector<Message> messages,
                                              const std::vector<Position>& positions) override {
    if (std::exchange(failed_, true)) return Finished();
    RETURN_IF_ERROR(CheckPositions(positions));
    RETURN_IF_ERROR(AwaitRebalance());
    const size_t count = messages.size();
    const PartitionList list = ListOf(positions);
    if (!news_.revoked.empty()) return Fenced();
    std::vector<Message> herald;  // tells a successor whose transaction this is, if the stored positions do not
    for (size_t i = 0; i < positions.size(); ++i) {
      const auto held = held_.find(positions[i].partition);
      if (held == held_.end()) return Fenced();
      const Position next{held->first, positions[i].offset, Stamp{era_, name_, positions[i].note}.Encode()};
      if (i == 0 && Stamp::Decode(held->second.note).writer != name_) herald.push_back(archive_.CopyOf(next));
      if (!AreSame(std::exchange(held->second, next), next)) messages.push_back(archive_.CopyOf(next));
      list->elems[i].metadata = strdup(held->second.note.c_str());  // the list frees it
      list->elems[i].metadata_size = held->second.note.size();
    }
    auto offsets = transactor_->Commit(std::move(herald), std::move(messages), list, generation_);
    failed_ = !offsets.ok();
    if (failed_) {
      transactor_.reset();
    } else {
      offsets->resize(count);
    }
    return offsets;
  }

 private:
  Client& client() const { return consumer_->client(); }

  void OnRebalance(const rd_kafka_topic_partition_list_t* offer) {
    rebalancing_ = true;
    offer_.reset(offer != nullptr ? rd_kafka_topic_partition_list_copy(offer) : nullptr);
  }

  // A new cluster takes seconds to set up its transaction log and the archive. Those pass while the group forms.
  absl::Status Prepare(int timeout) {
    if (prepared_) return absl::OkStatus();
    RETURN_IF_ERROR(transactor_->BeginClaim(timeout));
    RETURN_IF_ERROR(archive_.Create());
    prepared_ = true;
    return absl::OkStatus();
  }

  // Asking also wakes librdkafka's group thread. Left alone, that sleeps for a second at a time, however soon a
  // heartbeat or another try at joining is due.
  std::string MemberId() {
    next_waking_ = Deadline(200);
    char* raw = rd_kafka_memberid(client().get());
    std::string id = raw != nullptr ? raw : "";
    rd_kafka_mem_free(client().get(), raw);
    return id;
  }

  absl::Status Advance(int timeout) {
    Prepare(timeout).IgnoreError();  // Accept insists
    if (next_waking_.Passed()) MemberId();
    if (!rebalancing_) fencer_->Reassure();
    if (offer_) {
      const absl::Status status = Accept();
      if (!absl::IsUnavailable(status)) return status;
      timeout = std::min(timeout, 20);
    }
    ASSIGN_OR_RETURN(news_.batches, consumer_->Poll(timeout));
    return absl::OkStatus();
  }

  // The old generation can no longer commit, but the next one can if it brings the same partitions back.
  absl::Status AwaitRebalance() {
    const Deadline deadline(cluster_.options.max_poll_interval);
    while (rebalancing_) {
      if (deadline.Passed() || cluster_.interrupted)
        return client().Check(RD_KAFKA_RESP_ERR__TIMED_OUT, "rejoin " + group_);
      RETURN_IF_ERROR(Advance(250));
    }
    return absl::OkStatus();
  }

  absl::Status Accept() {
    RETURN_IF_ERROR(Prepare(2000));
    RETURN_IF_ERROR(transactor_->Claim(2000));
    std::vector<Position> committed;
    if (offer_->cnt > 0) {
      ASSIGN_OR_RETURN(const std::vector<Position> last, admin_.LastPositions(group_, 2000));
      fencer_->Investigate(last);
      // This waits for open transactions that carry positions.
      RETURN_IF_ERROR(client().Check(rd_kafka_committed(client().get(), offer_.get(), 2000), "read positions"));
      ASSIGN_OR_RETURN(committed, PositionsIn(client(), *offer_));
      ASSIGN_OR_RETURN(era_, archive_.Recall(last, committed));
    }

    // Another owner came in between if we had to join under a new id, or if a position is not as we left it.
    const std::string earlier_id = std::exchange(member_id_, MemberId());
    const bool unbroken = earlier_id == member_id_ && std::ranges::all_of(committed, [this](const Position& now) {
                            const auto then = held_.find(now.partition);
                            return then == held_.end() || AreSame(then->second, now);
                          });

    std::map<Partition, Position> earlier = std::exchange(held_, {});
    for (Position& position : committed) {
      held_[position.partition] = position;
      if (unbroken && earlier.erase(position.partition) > 0) {
        position.offset = consumer_->cursors().at(position.partition);
      } else {
        news_.assigned.push_back({position.partition, position.offset, Stamp::Decode(position.note).note});
      }
    }
    for (const auto& [partition, position] : earlier) news_.revoked.push_back(partition);
    generation_.reset(rd_kafka_consumer_group_metadata(client().get()));
    offer_.reset();
    rebalancing_ = false;
    return consumer_->Follow(committed).ok() ? absl::OkStatus() : Fenced();
  }

  const Cluster& cluster_;
  const Admin& admin_;
  const std::string group_;
  const std::string name_;
  const Archive archive_;
  std::unique_ptr<Consumer> consumer_;
  std::optional<Fencer> fencer_;
  std::unique_ptr<Transactor> transactor_;  // destroyed first, so that no transaction outlives the membership

  std::map<Partition, Position> held_;  // as last committed, with the whole stamp as the note
  GroupMetadata generation_;            // that brought `held_`; Kafka refuses positions from any other
  std::string member_id_;
  int64_t era_ = 0;
  PartitionList offer_;
  Polled news_;  // for the next poll
  Deadline next_waking_{0};
  bool prepared_ = false;
  bool rebalancing_ = false;
  bool failed_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Member>> Join(const Cluster& cluster, const Admin& admin, const std::string& group,
                                             const std::vector<std::string>& topics) {
  auto member = std::make_unique<KafkaMember>(cluster, admin, group);
  RETURN_IF_ERROR(member->Join(topics));
  return member;
}

}  // namespace segue::kafka
