// What only the embedded log has to cope with: its disk and other processes.
#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <sstream>

#include "base/random.h"
#include "log/database.h"
#include "log/embedded_log.h"
#include "log/fixture.h"
#include "log/scrubbing_vfs.h"

namespace segue {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

// Makes SQLite's writes fail as on a full disk, once `room` more bytes have been written.
class FullDisk {
 public:
  explicit FullDisk(int64_t room) {
    room_ = room;
    vfs_->xSetSystemCall(vfs_, "pwrite64", reinterpret_cast<sqlite3_syscall_ptr>(Write));
  }
  ~FullDisk() { vfs_->xSetSystemCall(vfs_, "pwrite64", nullptr); }

 private:
  static ssize_t Write(int file, const void* bytes, size_t size, off64_t offset) {
    room_ -= static_cast<int64_t>(size);
    if (room_ >= 0) return pwrite64(file, bytes, size, offset);
    errno = ENOSPC;
    return -1;
  }

  static inline int64_t room_ = 0;
  sqlite3_vfs* vfs_ = sqlite3_vfs_find(nullptr);
};

class Embedded : public LogFixture {
 protected:
  ~Embedded() override { log.reset(); }  // before the clock

  void Open(const fs::path& path, Duration tidy_interval = 5) {
    log.reset();
    log = Must(OpenEmbeddedLog(path, {.tidy_interval = tidy_interval, .clock = [this] { return now.load(); }}));
  }

  std::string BytesOnDisk() const {
    std::ostringstream bytes;
    for (const auto& file : fs::directory_iterator(folder)) {
      if (file.file_size() > 0) bytes << std::ifstream(file.path()).rdbuf();
      bytes.clear();
    }
    return bytes.str();
  }

  // Starts a process that for ever commits "N" to `out` together with the note "N", and reports each N once it has.
  pid_t StartCounting(int& reports) {
    log.reset();
    std::array<int, 2> pipe_ends{};
    EXPECT_EQ(pipe(pipe_ends.data()), 0);
    const pid_t child = fork();
    if (child != 0) {
      close(pipe_ends[1]);
      reports = pipe_ends[0];
      return child;
    }
    try {
      close(pipe_ends[0]);
      Open(folder);
      Must(log->EnsureTopics({{in.topic}, {out.topic}}));
      Worker worker = JoinAndHold(1);
      for (int64_t count = RangeOf(out).end + 1;; ++count) {
        const std::string text = std::to_string(count);
        Must(worker.member->Commit({{out, "", text}, {in, "", std::string(50'000, 'x')}}, {{in, count, text}}));
        Must(log->Trim(in, count));
        if (write(pipe_ends[1], &count, sizeof count) < 0) _exit(1);
      }
    } catch (const std::exception&) {
      _exit(1);
    }
  }

  // The last of up to `most` reports.
  static int64_t ReadReports(int reports, size_t most) {
    int64_t count = 0;
    while (most-- > 0 && read(reports, &count, sizeof count) > 0) continue;
    return count;
  }

  static int64_t Kill(pid_t child, int reports) {
    kill(child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_TRUE(WIFSIGNALED(status));
    const int64_t last = ReadReports(reports, SIZE_MAX);
    close(reports);
    return last;
  }

  void ExpectCountedOnce(int64_t at_least) {
    const Texts values = ReadAll(out);
    ASSERT_GE(values.size(), std::max<int64_t>(at_least, 1));
    for (size_t i = 0; i < values.size(); ++i) ASSERT_EQ(values[i], std::to_string(i + 1));
    EXPECT_EQ(JoinAndHold(1).held.at(in).note, values.back());
  }

  std::atomic<Timestamp> now = 1000 * kDay;
};

TEST_F(Embedded, KillNineLosesNothingAcknowledgedAndTearsNoCommit) {
  Random random(1);
  for (int round = 0; round < 8; ++round) {
    int reports = 0;
    const pid_t child = StartCounting(reports);
    const int64_t seen = ReadReports(reports, 1 + random.Below(20));
    usleep(random.Below(3000));
    const int64_t acknowledged = std::max(seen, Kill(child, reports));
    Open(folder);
    ExpectCountedOnce(acknowledged);
  }
}

TEST_F(Embedded, ASecondProcessIsRefusedButCanTakeABackup) {
  int reports = 0;
  const pid_t child = StartCounting(reports);
  const int64_t acknowledged = ReadReports(reports, 50);
  EXPECT_THAT(OpenEmbeddedLog(folder).status().ToString(), HasSubstr("in use by another Segue process"));
  const absl::Status backup = BackUpEmbeddedLog(folder, folder / "backup");
  Kill(child, reports);
  Must(backup);
  EXPECT_TRUE(absl::IsAlreadyExists(BackUpEmbeddedLog(folder, folder / "backup")));
  EXPECT_TRUE(absl::IsNotFound(BackUpEmbeddedLog(folder / "nothing", folder / "other")));
  Open(folder / "backup");
  ExpectCountedOnce(acknowledged);
  EXPECT_EQ(Must(Must(Database::Open(folder / "backup/log.sqlite"))->Integer("PRAGMA auto_vacuum")), 2);
  EXPECT_EQ(Must(Must(Database::Open(folder / "backup/log.sqlite"))->Integer("PRAGMA page_size")), kPageBytes);
}

TEST_F(Embedded, AFullDiskIsAClearErrorThatPasses) {
  Open(folder, 0);
  Must(log->EnsureTopics({{out.topic}}));
  Append(out, {"before"});
  for (const int64_t room : {0, 10'000, 500'000}) {
    const FullDisk full(room);
    const auto result =
        Must(log->OpenWriter())->Append({{out, "", "lost"}, {out, "", std::string(800'000, 'x')}}, kMinute);
    EXPECT_THAT(result.status().ToString(), AllOf(HasSubstr("RESOURCE_EXHAUSTED"), HasSubstr("is full")));
    EXPECT_THAT(ReadAll(out), ElementsAre("before"));
    EXPECT_FALSE(BackUpEmbeddedLog(folder, folder / "backup").ok());
    EXPECT_TRUE(fs::is_empty(folder / "backup"));
  }
  Append(out, {"after"});
  Open(folder);
  EXPECT_THAT(ReadAll(out), ElementsAre("before", "after"));
}

TEST_F(Embedded, FilesArePrivateAndForeignOnesAreRefused) {
  Open(folder);
  const auto shared = fs::perms::group_all | fs::perms::others_all;
  EXPECT_EQ(fs::status(folder).permissions() & shared, fs::perms::none);
  for (const auto& file : fs::directory_iterator(folder))
    EXPECT_EQ(file.status().permissions() & shared, fs::perms::none);
  log.reset();
  Must(Must(Database::Open(folder / "log.sqlite"))->RunScript("PRAGMA user_version = 2"));
  EXPECT_THAT(OpenEmbeddedLog(folder).status().ToString(), HasSubstr("upgrade Segue"));
  Must(Must(Database::Open(folder / "log.sqlite"))->RunScript("PRAGMA application_id = 7"));
  EXPECT_THAT(OpenEmbeddedLog(folder).status().ToString(), HasSubstr("not a Segue log"));
  std::ofstream(folder / "log.sqlite") << std::string(10'000, 'x');
  EXPECT_THAT(OpenEmbeddedLog(folder).status().ToString(), HasSubstr("restore a backup"));
}

TEST_F(Embedded, CompactionKeepsEachKeysLastRecordAndInTimeDropsTombstones) {
  Open(folder);
  Must(log->EnsureTopics({{.name = out.topic, .compacted = true}}));
  Append(out, {"1", "2"}, "a");
  Append(out, {"3"}, "b");
  Must(Must(log->OpenWriter())->Append({{out, "b", std::nullopt}}, kMinute));
  EXPECT_EQ(ReadAll(out).size(), 4);
  now += kHour;
  Eventually([&] { return ReadAll(out) == Texts{"a=2", "b deleted"}; });
  now += kDay;
  Eventually([&] { return ReadAll(out) == Texts{"a=2"}; });
  Open(folder);
  EXPECT_THAT(Append(out, {"4"}), ElementsAre(4));
}

TEST_F(Embedded, RetentionSparesWhatAGroupHasYetToRead) {
  Open(folder);
  Must(log->EnsureTopics({{.name = in.topic, .retention = kDay}, {.name = out.topic, .retention = kDay}}));
  Join();
  Append(in, {"a", "b"});
  Append(out, {"old"});
  Open(folder);
  now += kDay - 1;
  Append(out, {"young"});
  now += 1;
  Eventually([&] { return RangeOf(out).start == 1; });
  EXPECT_THAT(ReadAll(in), ElementsAre("a", "b"));
  Must(JoinAndHold(1).member->Commit({}, {{in, 1}}));
  Eventually([&] { return RangeOf(in).start == 1; });
  EXPECT_THAT(ReadAll(out), ElementsAre("young"));
}

// Interleaving partitions and sizes makes SQLite move records between pages, which can leave copies behind.
TEST_F(Embedded, RemovedRecordsLeaveNoTraceOnDisk) {
  Open(folder);
  Must(log->EnsureTopics({{in.topic, 4}, {.name = out.topic, .partitions = 4, .compacted = true}}));
  const auto writer = Must(log->OpenWriter());
  Random random(2);
  for (int round = 0; round < 300; ++round) {
    std::vector<Message> messages;
    for (int i = 0; i < 20; ++i) {
      const int index = static_cast<int>(random.Below(4));
      const std::string padding(random.Below(random.Below(20) == 0 ? 20'000 : 300), '.');
      messages.push_back({{in.topic, index}, "", "SECRET" + padding + "SECRET"});
      messages.push_back({{out.topic, index}, "erased", "SECRET" + padding + "SECRET"});
      messages.push_back({{out.topic, index}, std::to_string(random()), padding});
    }
    Must(writer->Append(std::move(messages), kMinute));
  }
  ASSERT_NE(BytesOnDisk().find("SECRET"), std::string::npos);
  for (int index = 0; index < 4; ++index) {
    Append({out.topic, index}, {"blank"}, "erased");
    Must(log->Trim({in.topic, index}, Append({in.topic, index}, {"kept"}).at(0)));
  }
  now += kHour;
  Eventually([&] { return BytesOnDisk().find("SECRET") == std::string::npos; });
  log.reset();
  Must(Must(Database::Open(folder / "log.sqlite"))->Query("PRAGMA integrity_check", {}, [](Database::Row row) {
    EXPECT_EQ(row.Bytes(0), "ok");
    return true;
  }));
  Open(folder);
  size_t kept = 0;
  for (int index = 0; index < 4; ++index) kept += ReadAll({out.topic, index}).size();
  EXPECT_EQ(kept, 300 * 20 + 4);
}

TEST_F(Embedded, ItsSizeFollowsWhatItHoldsAndNotWhatItHasHeld) {
  Open(folder);
  Must(log->EnsureTopics({{.name = in.topic, .retention = kDay}, {.name = out.topic, .compacted = true}}));
  for (const int records : {5, 100, 5, 5, 5, 5, 5, 5, 5, 5}) {
    Append(in, Texts(records, std::string(100'000, 'x')));
    Append(out, Texts(records, std::string(100'000, 'y')), "key");
    now += 2 * kDay;
    Eventually(
        [&] { return fs::file_size(folder / "log.sqlite") + fs::file_size(folder / "log.sqlite-wal") < 3 << 20; });
  }
}

}  // namespace
}  // namespace segue
