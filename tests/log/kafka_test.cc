// What only the Kafka log has to cope with, on a real broker.
#include <netinet/in.h>
#include <spdlog/sinks/ringbuffer_sink.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <unistd.h>

#include "log/fixture.h"
#include "log/kafka_positions.h"
#include "settings/table.h"

namespace segue {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Kafka : public LogFixture {
 protected:
  void SetUp() override {
    if (cluster.options.brokers.empty()) GTEST_SKIP() << "SEGUE_TEST_KAFKA names no broker";
    log = Must(OpenKafkaLog(cluster.options));
    other = Must(kafka::Client::Open(cluster, RD_KAFKA_PRODUCER, {}));
  }

  // Writes as another program would.
  static void Produce(kafka::Client& client, const Partition& to, const std::string& key, const std::string& value,
                      Timestamp time = WallTime()) {
    Must(client.LookUp(to.topic, kMinute));
    Must(client.Check(rd_kafka_producev(client.get(), RD_KAFKA_VTYPE_TOPIC, to.topic.c_str(), RD_KAFKA_VTYPE_PARTITION,
                                        to.index, RD_KAFKA_VTYPE_KEY, key.data(), key.size(), RD_KAFKA_VTYPE_VALUE,
                                        value.data(), value.size(), RD_KAFKA_VTYPE_TIMESTAMP, time, RD_KAFKA_VTYPE_END),
                      "produce"));
    Must(client.Check(rd_kafka_flush(client.get(), kMinute), "flush"));
  }

  // The transaction stays open for far longer than any test waits.
  std::shared_ptr<kafka::Client> BeginTransaction(const std::string& id) {
    auto client = Must(kafka::Client::Open(cluster, RD_KAFKA_PRODUCER,
                                           {{"transactional.id", id}, {"transaction.timeout.ms", "900000"}}));
    Must(client->Check(kafka::Error(rd_kafka_init_transactions(client->get(), -1)), "init"));
    Must(client->Check(kafka::Error(rd_kafka_begin_transaction(client->get())), "begin"));
    return client;
  }

  // What a member leaves behind when it dies inside its first commit.
  std::shared_ptr<kafka::Client> BeginFirstCommit(const std::string& name) {
    const auto admin = Must(kafka::Admin::Open(cluster));
    const kafka::Archive archive(cluster, admin, group);
    Must(archive.Create());
    const Message herald = archive.CopyOf({in, 0, kafka::Stamp{1, name}.Encode()});
    auto client = BeginTransaction(name);
    Produce(*client, out, "", "half done");
    Produce(*client, herald.to, herald.key, *herald.value);  // last, since it may be fenced from here on
    return client;
  }

  void Administer(const std::function<void(rd_kafka_queue_t*)>& request) {
    const kafka::Queue queue(rd_kafka_queue_new(other->get()));
    request(queue.get());
    const kafka::Owned<rd_kafka_event_t, rd_kafka_event_destroy> reply(rd_kafka_queue_poll(queue.get(), -1));
    Must(other->Check(rd_kafka_event_error(reply.get()), "administer"));
  }

  kafka::Cluster cluster{TestBroker()};
  std::shared_ptr<kafka::Client> other;
};

TEST_F(Kafka, ARestoreWaitsOutAnOpenTransactionAndSkipsItOnceAborted) {
  Must(log->EnsureTopics({{.name = out.topic, .compacted = true}}));
  Append(out, {"before"});
  const auto writer = BeginTransaction(group);
  Produce(*writer, out, "key", "aborted");
  Append(out, {"behind"});
  EXPECT_EQ(RangeOf(out).end, 3);

  const auto reader = Must(log->OpenReader({{out}}));
  EXPECT_EQ(Must(reader->Poll(kMinute)).at(0).next_offset, 1);
  EXPECT_TRUE(Must(reader->Poll(300)).empty());
  Must(writer->Check(kafka::Error(rd_kafka_abort_transaction(writer->get(), -1)), "abort"));
  EXPECT_THAT(ReadAll(out), ElementsAre("before", "behind"));
}

TEST_F(Kafka, ATakeoverAbortsTheDeadMembersTransaction) {
  Must(log->EnsureTopics({{in.topic}, {out.topic}}));
  Must(JoinAndHold(1).member->Commit({{out, "", "done"}}, {{in, 0}}));
  const auto stored = Must(Must(kafka::Admin::Open(cluster)).LastPositions(group, kMinute));
  const auto dead = BeginTransaction(kafka::Stamp::Decode(stored.at(0).note).writer);
  Produce(*dead, out, "", "half done");

  const Worker successor = JoinAndHold(1);
  Must(successor.member->Commit({{out, "", "taken over"}}, {{in, 0}}));
  EXPECT_THAT(ReadAll(out), ElementsAre("done", "taken over"));
}

TEST_F(Kafka, ATakeoverAbortsAFirstTransactionOfWhichNoPositionTells) {
  Must(log->EnsureTopics({{in.topic}, {out.topic}}));
  const auto dead = BeginFirstCommit(group + ".dead");
  Worker successor = JoinAndHold(1);
  Must(successor.member->Commit({{out, "", "taken over"}}, {{in, 0}}));
  EXPECT_THAT(ReadAll(out), ElementsAre("taken over"));
}

TEST_F(Kafka, ARestoreIsFreedFromATransactionThatWasAbandonedAfterTheRebalance) {
  Must(log->EnsureTopics({{in.topic}, {out.topic}}));
  const Worker restoring = JoinAndHold(1);
  const auto first = BeginFirstCommit(group + ".first");
  EXPECT_TRUE(ReadAll(out).empty());
  // Whatever the rebalance set off is over by now.
  const auto second = BeginFirstCommit(group + ".second");
  EXPECT_TRUE(ReadAll(out).empty());
}

TEST_F(Kafka, AFirstCommitNamesItsWriterBeforeAnyOtherRecord) {
  Must(log->EnsureTopics({{in.topic}}));
  const Worker worker = JoinAndHold(1);
  EXPECT_FALSE(worker.member->Commit({{out, "", std::string(2 * kMaxRecordBytes, 'x')}}, {{in, 0}}).ok());
  EXPECT_GT(RangeOf({group + ".positions"}).end, 0);
}

TEST_F(Kafka, ACommitDuringARebalanceSucceedsIfThePartitionStays) {
  Must(log->EnsureTopics({{in.topic}, {out.topic}}));
  Worker leader = JoinAndHold(1);
  Worker standby = Join();
  // Every poll is followed by a commit, so one falls between the revocation and the new offer.
  for (const Timestamp end = WallTime() + 3 * kSecond; WallTime() < end;) {
    Must(leader.member->Poll(0));
    Must(leader.member->Commit({{out, "", "tick"}}, {{in, 0}}));
    Must(standby.Poll());
  }
  EXPECT_TRUE(standby.held.empty());
}

TEST_F(Kafka, PositionsOutliveTheBrokersMemoryOfTheGroupButNotTheirTopic) {
  const std::vector<TopicSpec> topics{{in.topic, 2}, {out.topic}};
  const auto join = [&] {
    Worker worker{Must(log->Join(group, {in.topic, out.topic}))};
    worker.PollUntil([&] { return worker.held.size() == 3; });
    return worker;
  };
  Must(log->EnsureTopics(topics));
  Must(join().member->Commit({}, {{in, 0, "a"}, {in1, 0, "b"}, {out, 0, "c"}}));
  Administer([&](rd_kafka_queue_t* queue) {
    rd_kafka_DeleteGroup_t* request = rd_kafka_DeleteGroup_new(group.c_str());
    rd_kafka_DeleteGroups(other->get(), &request, 1, nullptr, queue);
    rd_kafka_DeleteGroup_destroy(request);
  });
  const auto admin = Must(kafka::Admin::Open(cluster));
  ASSERT_TRUE(Must(admin.LastPositions(group, kMinute)).empty());
  {
    Worker worker = join();
    EXPECT_EQ(worker.held.at(in).note, "a");
    Must(worker.member->Commit({}, {{in, 0, "d"}, {out, 0, "e"}}));
  }

  Administer([&](rd_kafka_queue_t* queue) {
    rd_kafka_DeleteTopic_t* request = rd_kafka_DeleteTopic_new(out.topic.c_str());
    rd_kafka_DeleteTopics(other->get(), &request, 1, nullptr, queue);
    rd_kafka_DeleteTopic_destroy(request);
  });
  Eventually([&] { return Must(admin.LastPositions(group, kMinute)).size() == 1; });
  Must(log->EnsureTopics(topics));
  const Worker worker = join();
  EXPECT_EQ(worker.held.at(in).note, "d");
  EXPECT_EQ(worker.held.at(in1).note, "b");
  EXPECT_EQ(worker.held.at(out).note, "");
}

TEST_F(Kafka, TheBrokerCompactsAndReadersStepOverTheGaps) {
  Must(log->EnsureTopics({{.name = out.topic, .compacted = true}}));
  for (const char* value : {"1", "2", "3"}) Produce(*other, out, "a", value, WallTime() - 2 * kDay);
  Append(out, {"4"}, "b");
  Eventually([&] { return ReadAll(out) == Texts{"a=3", "b=4"}; });
}

TEST_F(Kafka, RecordsThatExpireUnreadAreDataLoss) {
  Must(log->EnsureTopics({{.name = in.topic, .retention = kHour, .owned = false}}));
  Must(JoinAndHold(1).member->Commit({}, {{in, 0}}));
  Produce(*other, in, "", "old", WallTime() - kDay);
  Eventually([&] { return RangeOf(in).start == 1; });
  EXPECT_EQ(Join().PollUntilError().code(), StatusCode::kDataLoss);
}

TEST_F(Kafka, RefusesAnOwnedTopicThatExpiresTooSoon) {
  Must(log->EnsureTopics({{.name = out.topic, .retention = kDay}}));
  EXPECT_TRUE(log->EnsureTopics({{.name = out.topic, .retention = kHour}}).ok());
  EXPECT_THAT(log->EnsureTopics({{.name = out.topic, .retention = 2 * kDay}}).ToString(),
              HasSubstr("retention.ms=172800000"));
  EXPECT_THAT(log->EnsureTopics({{out.topic}}).ToString(), HasSubstr("retention.ms=-1"));
  EXPECT_EQ(log->EnsureTopics({{"no spaces allowed"}}).code(), StatusCode::kInvalidArgument);
}

TEST_F(Kafka, NoticesAddedPartitions) {
  Must(log->EnsureTopics({{.name = in.topic, .owned = false}}));
  Worker worker = JoinAndHold(1);
  Administer([&](rd_kafka_queue_t* queue) {
    rd_kafka_NewPartitions_t* more = rd_kafka_NewPartitions_new(in.topic.c_str(), 2, nullptr, 0);
    rd_kafka_CreatePartitions(other->get(), &more, 1, nullptr, queue);
    rd_kafka_NewPartitions_destroy(more);
  });
  Eventually([&] { return Must(log->Offsets(in.topic)).size() == 2; });
  Append(in1, {"new"});
  worker.PollUntil([&] { return !worker.values.empty(); });
  EXPECT_EQ(worker.assignments, 2);
}

class SecureKafka : public Kafka {
 protected:
  void SetUp() override {
    if (files.empty()) GTEST_SKIP() << "the broker has no secure listeners";
    Kafka::SetUp();
    spdlog::default_logger()->sinks().push_back(logged);
  }
  void TearDown() override {
    log.reset();
    std::erase(spdlog::default_logger()->sinks(), logged);
  }

  KafkaOptions Listener(const std::string& name) const {
    return {.brokers = Environment(("SEGUE_TEST_KAFKA_" + name).c_str()), .ca_file = files + "/broker.pem"};
  }

  KafkaOptions Sasl() const {
    KafkaOptions options = Listener("SASL");
    options.sasl_username = Environment("SEGUE_TEST_KAFKA_USER");
    options.sasl_password = Environment("SEGUE_TEST_KAFKA_PASSWORD");
    return options;
  }

  void UseEveryCall(const KafkaOptions& options) {
    log = Must(OpenKafkaLog(options));
    for (int again = 0; again < 2; ++again) Must(log->EnsureTopics({{in.topic}, {out.topic}}));
    Append(in, {"a"});
    Worker worker = Join();
    worker.PollUntil([&] { return !worker.values.empty(); });
    Must(worker.member->Commit({{out, "", "A"}}, {{in, 1}}));
    Must(log->Trim(in, 1));
    EXPECT_THAT(ReadAll(out), ElementsAre("A"));
  }

  std::string Refusal(KafkaOptions options) {
    options.request_timeout = kSecond;
    const absl::Status status = Must(OpenKafkaLog(options))->EnsureTopics({{in.topic}});
    EXPECT_FALSE(status.ok());
    return status.ToString();
  }

  const std::string files = Environment("SEGUE_TEST_KAFKA_CERTIFICATES");
  const std::shared_ptr<spdlog::sinks::ringbuffer_sink_mt> logged =
      std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(1000);
};

TEST_F(SecureKafka, TlsTrustsOnlyTheNamedAuthority) {
  KafkaOptions options = Listener("TLS");
  UseEveryCall(options);
  options.ca_file = files + "/client.pem";
  EXPECT_THAT(Refusal(options), HasSubstr("certificate verify failed"));
}

TEST_F(SecureKafka, MutualTlsNeedsTheClientsCertificate) {
  KafkaOptions options = Listener("MUTUAL_TLS");
  Refusal(options);
  options.certificate_file = files + "/client.pem";
  options.key_file = files + "/client.key";
  UseEveryCall(options);
}

TEST_F(SecureKafka, SaslWorksWithTheDocumentedAcls) {
  EXPECT_THAT(Refusal(Sasl()), HasSubstr("PERMISSION_DENIED"));
  const std::string allow =
      "python3 tests/tools/broker.py --tool org.apache.kafka.tools.AclCommand --bootstrap-server " +
      TestBroker().brokers + " --add --allow-principal User:" + Sasl().sasl_username +
      " --resource-pattern-type prefixed ";
  for (const std::string& rights :
       {"--topic " + group +
            " --operation Read --operation Write --operation Create --operation Delete --operation DescribeConfigs",
        "--group " + group + " --operation Read", "--transactional-id " + group + " --operation Write"}) {
    ASSERT_EQ(std::system((allow + rights).c_str()), 0);  // NOLINT(bugprone-command-processor)
  }
  Eventually([&] { return Must(OpenKafkaLog(Sasl()))->EnsureTopics({{in.topic}}).ok(); });
  UseEveryCall(Sasl());
}

TEST_F(SecureKafka, AWrongPasswordIsExplainedAndNeverShown) {
  KafkaOptions options = Sasl();
  options.sasl_password = "hunter2";
  std::string said = Refusal(options);
  EXPECT_THAT(said, HasSubstr("Invalid username or password"));
  ASSERT_FALSE(logged->last_formatted().empty());
  for (const std::string& line : logged->last_formatted()) said += line;
  EXPECT_THAT(said, Not(HasSubstr("hunter2")));
}

TEST_F(SecureKafka, ScramSignsInOrNamesTheReleaseItNeeds) {
  KafkaOptions options = Sasl();
  options.sasl_mechanism = "scram-sha-256";
  EXPECT_THAT(Refusal(options), HasSubstr(rd_kafka_version() < 0x020601ff ? "librdkafka 2.6.1" : "PERMISSION_DENIED"));
}

TEST(BrokerSettings, SecretsAreNeverShownAndGuaranteesCannotBeTurnedOff) {
  KafkaOptions options;
  SettingsTable table;
  Declare(table, options);
  for (const std::string key : {"sasl.password", "tls.key_password", "properties.compression.type"}) {
    Must(table.Set("kafka." + key + "=hunter2"));
  }
  for (const auto& entry : table.entries()) EXPECT_THAT(entry.show(), Not(HasSubstr("hunter2")));
  options.brokers = "127.0.0.1:0";
  EXPECT_THAT(OpenKafkaLog(options).status().ToString(),
              AllOf(HasSubstr("compression.type"), Not(HasSubstr("hunter2"))));
  options.properties = {{"isolation.level", "read_uncommitted"}};
  EXPECT_THAT(OpenKafkaLog(options).status().ToString(), HasSubstr("cannot set isolation.level"));
}

TEST(UnreachableKafka, CallsFailClearlyPollsStayQuietAndInterruptEndsTheWait) {
  // A port of our own on which nothing listens.
  const int reserved = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(reserved, reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(reserved, reinterpret_cast<sockaddr*>(&address), &size);
  const auto log =
      Must(OpenKafkaLog({.brokers = "127.0.0.1:" + std::to_string(ntohs(address.sin_port)), .request_timeout = 1}));

  EXPECT_THAT(log->Offsets("topic").status().ToString(),
              AllOf(HasSubstr("UNAVAILABLE"), HasSubstr("Connection refused")));
  EXPECT_TRUE(Must(Must(log->OpenReader({{{"topic"}}}))->Poll(50)).empty());
  EXPECT_TRUE(Must(Must(log->Join("group", {"topic"}))->Poll(50)).assigned.empty());
  const auto writer = Must(log->OpenWriter());
  EXPECT_EQ(writer->Append({{{"topic"}, "", "x"}}, 50).status().code(), StatusCode::kUnavailable);
  log->Interrupt();
  EXPECT_EQ(writer->Append({{{"topic"}, "", "x"}}, kDay).status().code(), StatusCode::kCancelled);
  close(reserved);
}

}  // namespace
}  // namespace segue
