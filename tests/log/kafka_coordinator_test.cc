// Coordinator failures that a real broker cannot be made to show on cue. Each of them can crash librdkafka.
// clang-format off
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
// clang-format on

#include "log/fixture.h"
#include "log/kafka_admin.h"

namespace segue {
namespace {

class GroupCoordinator : public testing::Test {
 protected:
  static constexpr int16_t kOffsetFetch = 9;
  static constexpr int32_t kBroker = 1;

  absl::Status Ask(int timeout) const { return admin.LastPositions("group", timeout).status(); }

  const kafka::Cluster nowhere;
  const std::shared_ptr<kafka::Client> host = Must(kafka::Client::Open(nowhere, RD_KAFKA_PRODUCER, {}));
  const kafka::Owned<rd_kafka_mock_cluster_t, rd_kafka_mock_cluster_destroy> mock{
      rd_kafka_mock_cluster_new(host->get(), 1)};
  const kafka::Cluster cluster{{.brokers = rd_kafka_mock_cluster_bootstraps(mock.get())}};
  const kafka::Admin admin = Must(kafka::Admin::Open(cluster));
};

TEST_F(GroupCoordinator, MayHaveMoved) {
  rd_kafka_mock_push_request_errors(mock.get(), kOffsetFetch, 1, RD_KAFKA_RESP_ERR_NOT_COORDINATOR);
  EXPECT_TRUE(absl::IsUnavailable(Ask(kMinute)));
  EXPECT_EQ(Ask(kMinute), absl::OkStatus());
}

TEST_F(GroupCoordinator, MayReturnAfterARequestWasGivenUp) {
  rd_kafka_mock_broker_set_down(mock.get(), kBroker);
  EXPECT_TRUE(absl::IsUnavailable(Ask(100)));
  rd_kafka_mock_broker_set_up(mock.get(), kBroker);
  EXPECT_EQ(Ask(kMinute), absl::OkStatus());
}

}  // namespace
}  // namespace segue
