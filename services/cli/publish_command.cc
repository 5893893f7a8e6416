#include <fmt/format.h>

#include <iostream>
#include <set>

#include "cli/connection.h"
#include "cli/file_flags.h"
#include "cli/output.h"
#include "cli/publishing.h"
#include "pipeline/deployment.h"
#include "pipeline/ingest.h"
#include "segue/v1/ingestion.grpc.pb.h"
#include "store/stored.h"

namespace segue {
namespace {

constexpr int kPacksInFlight = 6;
constexpr Duration kSendTimeout = 60 * kSecond;

// Waits until the manager and every shard have dealt with the ingest topic before `offset`, reading from `from`.
absl::Status AwaitSettled(Log& log, const std::vector<Position>& from, int64_t offset) {
  ASSIGN_OR_RETURN(const auto reader, log.OpenReader(from));
  std::set<Partition> settled;
  const Timestamp remind_at = WallTime() + 20 * kSecond;
  for (bool reminded = false; settled.size() < from.size();) {
    ASSIGN_OR_RETURN(const std::vector<Batch> batches, reader->Poll(kSecond));
    for (const Batch& batch : batches) {
      for (const Record& record : batch.records) {
        ASSIGN_OR_RETURN(const wire::Stored stored, ReadStored(batch.partition, record));
        if (std::max(stored.manager().settled_offset(), stored.journal().state().settled_offset()) >= offset)
          settled.insert(batch.partition);
      }
    }
    if (WallTime() > remind_at && !std::exchange(reminded, true))
      std::cerr << "Still waiting. Are a consumer and a manager running?\n";
  }
  return absl::OkStatus();
}

class PublishCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    files_.Declare(flags);
    connection_.Declare(flags);
    settings_.Alias(flags, "--kafka HOST:PORT", "kafka.brokers", "Write to Kafka rather than through a scorer");
    flags.Add("--wait", wait_, "Return only once the events and the windows they close have taken effect");
    flags.Add("--dry-run", dry_run_, "Show how the files would be read, and send nothing");
    settings_.Declare(flags);
    flags.Example("segue publish orders.csv --to 127.0.0.1:50051 --wait");
  }

  absl::Status Run() override {
    ASSIGN_OR_RETURN(Settings settings, settings_.Load());
    std::unique_ptr<Log> log;
    if (settings.on_kafka() && !connection_.named()) {
      ASSIGN_OR_RETURN(log, OpenKafkaLog(settings.kafka));
    }
    if (log && !dry_run_) {
      ASSIGN_OR_RETURN(const std::string zone,
                       DeploymentTimeZone(*log, settings.pipeline.topics(), settings.pipeline.time_zone));
      ASSIGN_OR_RETURN(settings, LoadInZone(settings_, zone));
    } else if (!log && !dry_run_) {
      ASSIGN_OR_RETURN(settings, LoadInScorersZone(settings_, connection_));
    }
    ASSIGN_OR_RETURN(const EventFiles files, files_.Read(settings));
    const std::vector<Event>& events = files.events;
    if (dry_run_) {
      std::cout << fmt::format("Would publish {} events{}.\n", WithCommas(events.size()),
                               events.empty() ? ""
                                              : fmt::format(", from {} to {}", FormatTime(events.front().time),
                                                            FormatTime(events.back().time)));
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(log ? ToKafka(files, *log, settings.pipeline.topics()) : ToScorer(files));
    std::cout << fmt::format("Published {} events. Any that were sent before count once.\n", WithCommas(events.size()));
    return absl::OkStatus();
  }

 private:
  absl::Status ToScorer(const EventFiles& files) {
    const std::vector<Event>& events = files.events;
    v1::IngestRequest request;
    request.set_packs_currency(files.currency);
    const auto send = [&](Duration timeout) {
      const absl::Status status =
          connection_.Call<v1::Ingestion>(&v1::Ingestion::Stub::Ingest, request, timeout).status();
      request.clear_packs();
      return status;
    };
    ProgressLine progress("Publishing");
    RETURN_IF_ERROR(ForEachPack(events, [&](std::string packed, size_t sent) {
      request.add_packs(std::move(packed));
      progress.Update(static_cast<double>(sent) / events.size());
      return request.packs_size() < kPacksInFlight ? absl::OkStatus() : send(kSendTimeout);
    }));
    request.set_end(true);
    request.set_wait(wait_);
    return send(wait_ ? 0 : kSendTimeout);
  }

  absl::Status ToKafka(const EventFiles& files, Log& log, const Topics& topics) const {
    const std::vector<Event>& events = files.events;
    RETURN_IF_ERROR(log.EnsureTopics({{.name = topics.ingest().topic}}));
    RETURN_IF_ERROR(HomeCurrency(log, topics).Require(files.currency));
    ASSIGN_OR_RETURN(const auto writer, log.OpenWriter());
    std::vector<Message> messages;
    ProgressLine progress("Publishing");
    RETURN_IF_ERROR(ForEachPack(events, [&](std::string packed, size_t sent) {
      messages.push_back(PackMessage(topics, std::move(packed)));
      progress.Update(static_cast<double>(sent) / events.size());
      return messages.size() < kPacksInFlight ? absl::OkStatus()
                                              : writer->Append(std::exchange(messages, {}), kSendTimeout).status();
    }));
    std::vector<Position> results;
    for (const std::string& topic :
         wait_ ? std::vector{topics.models().topic, topics.ledgers().topic} : std::vector<std::string>()) {
      absl::StatusOr<std::vector<OffsetRange>> ranges = log.Offsets(topic);
      RETURN_IF_ERROR(WithContext(ranges.status(), "--wait needs running services with the same topic_prefix"));
      for (int index = 0; index < ranges->size(); ++index) results.push_back({{topic, index}, (*ranges)[index].end});
    }
    messages.push_back(EndMarkMessage(topics));
    ASSIGN_OR_RETURN(const std::vector<int64_t> offsets, writer->Append(std::move(messages), kSendTimeout));
    return wait_ ? AwaitSettled(log, results, offsets.back() + 1) : absl::OkStatus();
  }

  FileFlags files_;
  Connection connection_;
  SettingsFlags settings_;
  bool wait_ = false;
  bool dry_run_ = false;
};

const bool kRegistered =
    RegisterCommand<PublishCommand>("publish", CommandGroup::kFiles, "Send files' events to running services");

}  // namespace
}  // namespace segue
