// Sends the records on standard input to a Kafka topic, without keys, and prints how many there were.

#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <librdkafka/rdkafka.h>

#include <chrono>
#include <thread>
#include <utility>
#include <vector>

#include "bench/programs/records.h"

ABSL_FLAG(std::string, to, "", "The broker");
ABSL_FLAG(std::string, topic, "", "");
ABSL_FLAG(double, rate, 0, "Records a second; zero is as fast as possible");

int main(int argc, char** argv) {
  using segue::bench::Require;
  absl::ParseCommandLine(argc, argv);
  const double rate = absl::GetFlag(FLAGS_rate);
  rd_kafka_conf_t* config = rd_kafka_conf_new();
  const std::vector<std::pair<const char*, std::string>> properties = {{"bootstrap.servers", absl::GetFlag(FLAGS_to)},
                                                                       {"enable.idempotence", "true"},
                                                                       {"delivery.report.only.error", "true"},
                                                                       {"linger.ms", "10"}};
  for (const auto& [name, value] : properties)
    Require(rd_kafka_conf_set(config, name, value.c_str(), nullptr, 0) == RD_KAFKA_CONF_OK, name);
  rd_kafka_conf_set_dr_msg_cb(config, [](rd_kafka_t*, const rd_kafka_message_t* report, void*) {
    Require(report->err == RD_KAFKA_RESP_ERR_NO_ERROR, rd_kafka_err2str(report->err));
  });
  rd_kafka_t* producer = rd_kafka_new(RD_KAFKA_PRODUCER, config, nullptr, 0);
  rd_kafka_topic_t* topic = rd_kafka_topic_new(producer, absl::GetFlag(FLAGS_topic).c_str(), nullptr);
  const rd_kafka_metadata_t* metadata = nullptr;
  Require(rd_kafka_metadata(producer, 0, topic, &metadata, 10'000) == RD_KAFKA_RESP_ERR_NO_ERROR, "no such topic");
  const int partitions = metadata->topics[0].partition_cnt;

  constexpr int kRun = 1000;  // records in a row for one partition, as a sticky partitioner would have it
  const auto start = std::chrono::steady_clock::now();
  size_t sent = 0;
  for (std::string record; segue::bench::ReadRecord(record); ++sent) {
    if (rate > 0 && sent % kRun == 0) std::this_thread::sleep_until(start + std::chrono::duration<double>(sent / rate));
    while (rd_kafka_produce(topic, sent / kRun % partitions, RD_KAFKA_MSG_F_COPY, record.data(), record.size(), nullptr,
                            0, nullptr) != 0) {
      Require(rd_kafka_last_error() == RD_KAFKA_RESP_ERR__QUEUE_FULL, rd_kafka_err2str(rd_kafka_last_error()));
      rd_kafka_poll(producer, 5);
    }
  }
  Require(rd_kafka_flush(producer, 60'000) == RD_KAFKA_RESP_ERR_NO_ERROR, "the broker did not take every record");
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("{\"calls\": %zu, \"seconds\": %f}\n", sent, seconds.count());
}
