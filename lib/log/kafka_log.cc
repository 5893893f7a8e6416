#include "log/kafka_log.h"

#include "base/status.h"
#include "log/kafka_admin.h"
#include "log/kafka_consumer.h"
#include "log/kafka_member.h"
#include "log/kafka_producer.h"

namespace segue {
namespace {

class KafkaLog final : public Log {
 public:
  KafkaLog(std::unique_ptr<kafka::Cluster> cluster, kafka::Admin admin)
      : cluster_(std::move(cluster)), admin_(std::move(admin)) {}

  absl::Status EnsureTopics(const std::vector<TopicSpec>& topics) override { return admin_.EnsureTopics(topics); }
  absl::StatusOr<std::vector<OffsetRange>> Offsets(const std::string& topic) override { return admin_.Offsets(topic); }
  absl::Status Trim(const Partition& partition, int64_t offset) override { return admin_.Trim(partition, offset); }

  absl::StatusOr<std::unique_ptr<Reader>> OpenReader(const std::vector<Position>& from) override {
    return kafka::OpenReader(*cluster_, from);
  }
  absl::StatusOr<std::unique_ptr<Writer>> OpenWriter() override { return kafka::OpenWriter(*cluster_); }
  absl::StatusOr<std::unique_ptr<Member>> Join(const std::string& group,
                                               const std::vector<std::string>& topics) override {
    return kafka::Join(*cluster_, admin_, group, topics);
  }

  void Interrupt() override { cluster_->interrupted = true; }

 private:
  const std::unique_ptr<kafka::Cluster> cluster_;
  const kafka::Admin admin_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Log>> OpenKafkaLog(const KafkaOptions& options) {
  if (options.brokers.empty()) return absl::InvalidArgumentError("name a Kafka broker with --kafka HOST:PORT");
  auto cluster = std::make_unique<kafka::Cluster>();
  cluster->options = options;
  ASSIGN_OR_RETURN(kafka::Admin admin, kafka::Admin::Open(*cluster));
  return std::make_unique<KafkaLog>(std::move(cluster), std::move(admin));
}

}  // namespace segue
