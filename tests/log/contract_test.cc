// What every implementation of the log promises.
#include <atomic>
#include <set>

#include "log/embedded_log.h"
#include "log/fixture.h"
#include "log/memory_log.h"

namespace segue {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;

class Contract : public LogFixture, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "Kafka" && TestBroker().brokers.empty()) GTEST_SKIP() << "SEGUE_TEST_KAFKA names no broker";
    Open(kMinute);
  }

  void Open(Duration patience) {
    log.reset();
    if (GetParam() == "Memory") log = OpenMemoryLog({.patience = patience});
    if (GetParam() == "Embedded") log = Must(OpenEmbeddedLog(folder, {.patience = patience}));
    if (GetParam() == "Kafka") {
      KafkaOptions options = TestBroker();
      options.max_poll_interval = patience;
      options.session_timeout = 2 * kSecond;
      log = Must(OpenKafkaLog(options));
    }
    Must(log->EnsureTopics({{in.topic, 2}, {out.topic}}));
  }
};

INSTANTIATE_TEST_SUITE_P(Log, Contract, testing::Values("Memory", "Embedded", "Kafka"),
                         [](const auto& info) { return info.param; });

TEST_P(Contract, KeepsRecordsInOrderAndByteForByte) {
  const std::string binary("\0\xff\n", 3);
  const std::string large(kMaxRecordBytes, 'x');
  const auto offsets = Must(Must(log->OpenWriter())
                                ->Append({{in, binary, binary},
                                          {in1, "", "other"},
                                          {in, "empty", ""},
                                          {in, "gone", std::nullopt},
                                          {in, "", large}},
                                         kMinute));
  EXPECT_THAT(offsets, ElementsAre(0, 0, 1, 2, 3));
  EXPECT_TRUE(ReadAll(in) == Texts({binary + "=" + binary, "empty=", "gone deleted", large}));
  EXPECT_THAT(ReadAll(in1), ElementsAre("other"));
  EXPECT_EQ(ReadAll(in, 2).size(), 2);
}

TEST_P(Contract, RefusesWhatItCannotHold) {
  const auto writer = Must(log->OpenWriter());
  EXPECT_EQ(writer->Append({{in, "", "small"}, {in, "", std::string(1 << 20, 'x')}}, kMinute).status().code(),
            StatusCode::kInvalidArgument);
  EXPECT_EQ(writer->Append({{{in.topic, 2}, "", "x"}}, kMinute).status().code(), StatusCode::kNotFound);
  EXPECT_EQ(log->Offsets(group + ".missing").status().code(), StatusCode::kNotFound);
  EXPECT_THAT(Must(writer->Append({{in, "", "fine"}}, kMinute)), ElementsAre(0));
}

TEST_P(Contract, ChecksItsOwnTopicsButNotAUsers) {
  EXPECT_TRUE(log->EnsureTopics({{in.topic, 2}}).ok());
  EXPECT_EQ(log->EnsureTopics({{in.topic, 3}}).code(), StatusCode::kFailedPrecondition);
  EXPECT_TRUE(log->EnsureTopics({{.name = in.topic, .partitions = 3, .owned = false}}).ok());
  EXPECT_EQ(Must(log->Offsets(in.topic)).size(), 2);
  Must(log->EnsureTopics({{.name = group, .compacted = true}, {.name = group + ".user", .owned = false}}));
  EXPECT_EQ(log->EnsureTopics({{group}}).code(), StatusCode::kFailedPrecondition);
  EXPECT_EQ(Must(log->Offsets(group + ".user")).size(), 1);
}

TEST_P(Contract, ConcurrentAppendsEachLearnTheirOwnOffset) {
  const auto writer = Must(log->OpenWriter());
  Texts expected(200);
  std::vector<std::thread> threads(8);
  std::atomic<int> next = 0;
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = next++; i < 200; i = next++) {
        expected.at(Must(writer->Append({{out, "", std::to_string(i)}}, kMinute)).at(0)) = std::to_string(i);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(ReadAll(out), expected);
}

TEST_P(Contract, AnAppendWakesAWaitingReaderAndTheBatchOutlivesIt) {
  auto reader = Must(log->OpenReader({{out, 0}}));
  EXPECT_THAT(Must(reader->Poll(0)), IsEmpty());
  std::thread writer([&] { Append(out, {"news"}); });
  const std::vector<Batch> batches = Must(reader->Poll(kDay));
  writer.join();
  reader.reset();
  Must(log->Trim(out, 1));
  EXPECT_EQ(batches.at(0).records.at(0).value, "news");
}

TEST_P(Contract, ABacklogComesInBoundedPolls) {
  Append(in, Texts(60, std::string(kMaxRecordBytes, 'x')));
  Worker worker = Join();
  size_t before = 0;
  worker.PollUntil([&] {
    EXPECT_LT(worker.values.size() - std::exchange(before, worker.values.size()), 40);
    return before == 60;
  });
}

TEST_P(Contract, TrimmedRecordsAreAnErrorForWhoeverMissedThem) {
  Append(in, {"a", "b", "c"});
  Must(JoinAndHold(2).member->Commit({}, {{in, 1}}));
  Must(log->Trim(in, 2));
  Must(log->Trim(in, 1));
  Must(log->Trim(in, kLogStart));
  EXPECT_EQ(log->Trim(in, 4).code(), StatusCode::kOutOfRange);
  EXPECT_EQ(RangeOf(in).start, 2);
  EXPECT_THAT(ReadAll(in), ElementsAre("c"));
  EXPECT_EQ(Must(log->OpenReader({{in, 1}}))->Poll(kMinute).status().code(), StatusCode::kOutOfRange);
  EXPECT_EQ(Join().PollUntilError().code(), StatusCode::kDataLoss);
}

TEST_P(Contract, ReadersReachTheEndOfEmptyAndWhollyTrimmedPartitions) {
  EXPECT_THAT(ReadAll(out), IsEmpty());
  Append(out, {"a", "b"});
  Must(log->Trim(out, 2));
  EXPECT_THAT(ReadAll(out), IsEmpty());
  EXPECT_THAT(Append(out, {"c"}), ElementsAre(2));
}

TEST_P(Contract, ReadingFromTheStartToleratesARacingTrim) {
  Append(out, Texts(2000, "x"));
  std::atomic<bool> done = false;
  std::thread trimmer([&] {
    for (int offset = 1; offset < 2000 && !done; ++offset) Must(log->Trim(out, offset));
  });
  for (int round = 0; round < 3; ++round) EXPECT_NO_THROW(ReadAll(out));
  done = true;
  trimmer.join();
}

TEST_P(Contract, ASuccessorResumesFromTheCommittedPositionAndNote) {
  Append(in, {"a", "b", "c"});
  const std::string note = std::string("\0\xff ", 3) + std::string(1021, '\x80');
  {
    Worker first = Join();
    first.PollUntil([&] { return first.values.size() == 3; });
    const auto offsets = Must(first.member->Commit({{out, "", "A"}, {out, "", "B"}}, {{in, 2, note}}));
    EXPECT_THAT(offsets, ElementsAre(0, 1));
  }
  EXPECT_THAT(ReadAll(out), ElementsAre("A", "B"));
  Worker second = Join();
  second.PollUntil([&] { return !second.values.empty(); });
  EXPECT_THAT(second.values, ElementsAre("c"));
  EXPECT_EQ(second.held.at(in).note, note);
  EXPECT_EQ(second.held.at(in1).note, "");
}

TEST_P(Contract, AFailedCommitLeavesNothingAndFinishesTheMember) {
  {
    Worker worker = JoinAndHold(2);
    EXPECT_FALSE(worker.member->Commit({{out, "", "unseen"}, {{out.topic, 7}, "", "x"}}, {{in, 0, "unseen"}}).ok());
    EXPECT_FALSE(worker.member->Commit({{out, "", "unseen"}}, {{in, 0}}).ok());
    EXPECT_FALSE(worker.Poll().ok());
  }
  EXPECT_THAT(ReadAll(out), IsEmpty());
  EXPECT_EQ(JoinAndHold(2).held.at(in).note, "");
}

TEST_P(Contract, ARebalanceMovesOnlyWhatItMust) {
  Append(in, {"a"});
  Append(in1, {"b", "c"});
  Worker first = Join();
  first.PollUntil([&] { return first.values.size() == 3; });
  Must(first.member->Commit({}, {{in1, 1}}));
  Worker second = Join();
  second.PollUntil([&] { return Must(first.Poll()), !second.values.empty() && first.held.size() == 1; });
  EXPECT_THAT(second.values, ElementsAre("c"));

  // The partition that stayed goes on from what was read, not from what was committed.
  first.values.clear();
  Append(in, {"d"});
  first.PollUntil([&] { return !first.values.empty(); });
  EXPECT_THAT(first.values, ElementsAre("d"));
  EXPECT_EQ(first.assignments, 2);
  Must(first.member->Commit({}, {{in, 2}}));

  Must(second.member->Commit({}, {{in1, 2, "second"}}));
  second.member.reset();
  first.PollUntil([&] { return first.held.size() == 2; });
  EXPECT_EQ(first.held.at(in1).note, "second");
  EXPECT_EQ(first.assignments, 3);
}

TEST_P(Contract, AStalledMemberIsFenced) {
  Open(2 * kSecond);
  Worker stalled = JoinAndHold(2);
  Worker successor = JoinAndHold(2);
  Must(successor.member->Commit({{out, "", "fresh"}}, {{in, 0}}));
  EXPECT_EQ(stalled.member->Commit({{out, "", "stale"}}, {{in, 0}}).status().code(), StatusCode::kAborted);
  EXPECT_THAT(ReadAll(out), ElementsAre("fresh"));
}

}  // namespace
}  // namespace segue
