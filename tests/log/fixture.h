#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <random>
#include <stdexcept>
#include <thread>

#include "base/must.h"
#include "log/kafka_log.h"
#include "log/log.h"

namespace segue {

using Texts = std::vector<std::string>;

// The limit only keeps a broken test from hanging.
inline void Eventually(const std::function<bool()>& done) {
  for (const Timestamp limit = WallTime() + kMinute; !done();) {
    if (WallTime() > limit) throw std::runtime_error("what the test waited for never happened");
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

inline std::string Environment(const char* name) { return std::getenv(name) != nullptr ? std::getenv(name) : ""; }

// A member with everything it has been given.
struct Worker {
  std::unique_ptr<Member> member;
  std::map<Partition, Position> held;
  Texts values;
  int assignments = 0;

  absl::Status Poll() {
    const auto polled = member->Poll(10);
    if (!polled.ok()) return polled.status();
    for (const Partition& partition : polled->revoked) EXPECT_EQ(held.erase(partition), 1);
    for (const Position& position : polled->assigned) EXPECT_TRUE(held.emplace(position.partition, position).second);
    assignments += static_cast<int>(polled->assigned.size());
    for (const Batch& batch : polled->batches) {
      held.at(batch.partition).offset = batch.next_offset;
      for (const Record& record : batch.records) values.emplace_back(record.value);
    }
    return absl::OkStatus();
  }

  void PollUntil(const std::function<bool()>& done) {
    Eventually([&] { return Must(Poll()), done(); });
  }

  absl::Status PollUntilError() {
    absl::Status status;
    Eventually([&] { return !(status = Poll()).ok(); });
    return status;
  }
};

// Gives each test a folder, and names for a group and two topics, that no other has.
class LogFixture : public testing::Test {
 protected:
  ~LogFixture() override {
    log.reset();
    std::filesystem::remove_all(folder);
  }

  static KafkaOptions TestBroker() { return {.brokers = Environment("SEGUE_TEST_KAFKA")}; }

  std::vector<int64_t> Append(const Partition& to, const Texts& values, const std::string& key = "") {
    std::vector<Message> messages;
    for (const std::string& value : values) messages.push_back({to, key, value});
    return Must(Must(log->OpenWriter())->Append(std::move(messages), kMinute));
  }

  OffsetRange RangeOf(const Partition& partition) { return Must(log->Offsets(partition.topic)).at(partition.index); }

  // Reads to the partition's end as a restore does. Records show as "KEY=VALUE", "VALUE" or "KEY deleted".
  Texts ReadAll(const Partition& partition, int64_t next = kLogStart) {
    const int64_t end = RangeOf(partition).end;
    const auto reader = Must(log->OpenReader({{partition, next}}));
    Texts texts;
    Eventually([&] {
      for (const Batch& batch : Must(reader->Poll(100))) {
        for (const Record& record : batch.records) {
          const std::string key(record.key);
          texts.push_back(record.tombstone ? key + " deleted" : (key.empty() ? "" : key + "=").append(record.value));
        }
        next = batch.next_offset;
      }
      return next >= end;
    });
    return texts;
  }

  Worker Join() { return {Must(log->Join(group, {in.topic}))}; }

  Worker JoinAndHold(size_t partitions) {
    Worker worker = Join();
    worker.PollUntil([&] { return worker.held.size() == partitions; });
    return worker;
  }

  const std::string group = "segue-test-" + std::to_string(std::random_device()());
  const std::filesystem::path folder = std::filesystem::temp_directory_path() / group;
  const Partition in{group + ".in"};
  const Partition in1{in.topic, 1};
  const Partition out{group + ".out"};
  std::unique_ptr<Log> log;
};

}  // namespace segue
