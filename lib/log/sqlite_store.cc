#include "log/sqlite_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <thread>

#include "base/status.h"
#include "log/database.h"
#include "log/rules.h"
#include "log/scrubbing_vfs.h"
#include "log/wal_copier.h"

namespace segue {
namespace {

using Row = Database::Row;

constexpr int kFormatVersion = 1;
constexpr int64_t kApplicationId = 0x53656775;  // "Segu"

// A record's id is its partition's base plus its offset, so one B-tree keeps every partition in order.
constexpr int64_t kPartitionSpan = int64_t{1} << 44;
constexpr const char* kSchema = R"(
  CREATE TABLE partitions (base INTEGER PRIMARY KEY, topic BLOB, number INTEGER, compacted INTEGER, retention INTEGER,
                           start INTEGER DEFAULT 0, next INTEGER DEFAULT 0, UNIQUE (topic, number));
  CREATE TABLE records (id INTEGER PRIMARY KEY, time INTEGER, key BLOB, value BLOB);
  CREATE TABLE positions (base INTEGER, reader BLOB, next INTEGER, note BLOB, PRIMARY KEY (base, reader)) WITHOUT ROWID;
)";

constexpr Duration kCompactionLag = kMinute;  // followers that keep up see every record
constexpr Duration kLongestCompactionGap = 10 * kMinute;
constexpr Duration kTombstoneLife = kDay;
// Tidying works in steps of about this size, so that appends never wait long.
constexpr int64_t kStepBytes = 256 << 10;
constexpr Duration kLongestPause = 20;
// After this, a round hurries, so that a large backlog is not left on the disk for minutes.
constexpr Duration kLongestPacedRound = 10 * kSecond;
constexpr size_t kBusyBytes = 8 << 20;  // in a round
constexpr int64_t kRowCost = 1024;
// What any commit writes: the pages of its positions and its partitions' ends.
constexpr size_t kCommitBytes = size_t{8} * kPageBytes;

absl::Status Prepare(Database& database, const std::string& path) {
  ASSIGN_OR_RETURN(const int64_t version, database.Integer("PRAGMA user_version"));
  ASSIGN_OR_RETURN(const int64_t application, database.Integer("PRAGMA application_id"));
  ASSIGN_OR_RETURN(const int64_t tables, database.Integer("SELECT count(*) FROM sqlite_schema"));
  if (tables > 0 && application != kApplicationId) return absl::FailedPreconditionError(path + " is not a Segue log");
  if (version > kFormatVersion) {
    return absl::FailedPreconditionError(fmt::format(
        "{} has format version {}, and this release reads up to {}: upgrade Segue", path, version, kFormatVersion));
  }
  RETURN_IF_ERROR(
      database.RunScript(fmt::format("PRAGMA page_size = {}; PRAGMA max_page_count = {}", kPageBytes, kMaxPages)));
  if (tables == 0) RETURN_IF_ERROR(database.RunScript("PRAGMA auto_vacuum = INCREMENTAL"));
  RETURN_IF_ERROR(database.RunScript(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
      "PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 0"));
  if (tables > 0) return absl::OkStatus();
  return database.Transact([&] {
    return database.RunScript(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}", kSchema,
                                          kApplicationId, kFormatVersion));
  });
}

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(std::shared_ptr<void> guard) : guard_(std::move(guard)) {}

  absl::Status Open(const std::string& path) {
    ASSIGN_OR_RETURN(writer_, Database::Open(path));
    RETURN_IF_ERROR(Prepare(*writer_, path));
    ASSIGN_OR_RETURN(reader_, Database::Open(path));
    ASSIGN_OR_RETURN(std::unique_ptr<Database> copying, Database::Open(path));
    RETURN_IF_ERROR(copying->RunScript("PRAGMA synchronous = FULL; PRAGMA busy_timeout = 0"));
    copier_ = std::make_unique<WalCopier>(std::move(copying), writer_mutex_);
    ASSIGN_OR_RETURN(surveyor_, Database::Open(path));
    return surveyor_->RunScript("PRAGMA temp_store = MEMORY");
  }

  absl::StatusOr<Contents> Load() override {
    Contents contents;
    RETURN_IF_ERROR(reader_->Query(
        "SELECT topic, number, compacted, retention, start, next FROM partitions ORDER BY number", {}, [&](Row row) {
          const Partition partition = PartitionOf(row);
          Topic& topic = contents.topics[partition.topic];
          topic.spec = {partition.topic, partition.index + 1, row.Integer(2) != 0, row.Integer(3)};
          topic.ranges.push_back({row.Integer(4), row.Integer(5)});
          return true;
        }));
    RETURN_IF_ERROR(
        reader_->Query("SELECT topic, number, reader, positions.next, note FROM positions JOIN partitions USING (base)",
                       {}, [&](Row row) {
                         const Position position{PartitionOf(row), row.Integer(3), std::string(row.Bytes(4))};
                         contents.positions[std::string(row.Bytes(2))][position.partition] = position;
                         return true;
                       }));
    return contents;
  }

  absl::Status Write(std::span<Change* const> changes, Timestamp now) override {
    size_t bytes = kCommitBytes;
    for (const Change* change : changes) {
      for (const Message& message : change->messages)
        bytes += kRecordOverhead + (message.value ? message.value->size() : 0);
    }
    appended_bytes_ += bytes;
    erasure_due_ += 2 * static_cast<int64_t>(bytes - kCommitBytes);
    last_append_ = WallTime();
    return Commit(bytes, "PRAGMA synchronous = FULL", [&] {
      for (const Change* change : changes) RETURN_IF_ERROR(WriteCatalogue(*change));
      return WriteRecords(changes, now);
    });
  }

  absl::StatusOr<Batch> Read(const Partition& partition, OffsetRange range, size_t max_bytes) override {
    const std::lock_guard lock(reader_mutex_);
    ASSIGN_OR_RETURN(const int64_t base, BaseOf(*reader_, partition));
    const auto copies = std::make_shared<std::deque<std::string>>();
    Batch batch{.partition = partition, .next_offset = range.end, .storage = copies};
    size_t bytes = 0;
    RETURN_IF_ERROR(reader_->Query("SELECT id, key, value FROM records WHERE id >= ? AND id < ? ORDER BY id",
                                   {base + range.start, base + range.end}, [&](Row row) {
                                     const Record record{row.Integer(0) - base, copies->emplace_back(row.Bytes(1)),
                                                         copies->emplace_back(row.Bytes(2)), row.IsNull(2)};
                                     batch.records.push_back(record);
                                     bytes += record.key.size() + record.value.size() + kRecordOverhead;
                                     if (bytes >= max_bytes) batch.next_offset = record.offset + 1;
                                     return bytes < max_bytes;
                                   }));
    return batch;
  }

  absl::StatusOr<std::vector<Position>> Expired(Timestamp now) override {
    std::vector<Position> trims;
    RETURN_IF_ERROR(surveyor_->Query(
        R"(SELECT topic, number,
                  coalesce((SELECT id - base FROM records
                            WHERE id >= base + start AND id < base + unread AND time > ? - retention
                            ORDER BY id LIMIT 1), unread)
           FROM (SELECT *, min(next, coalesce((SELECT min(next) FROM positions WHERE base = p.base), next)) AS unread
                 FROM partitions AS p WHERE retention > 0))",
        {now}, [&](Row row) {
          trims.push_back({PartitionOf(row), row.Integer(2)});
          return true;
        }));
    return trims;
  }

  absl::Status Reclaim(Timestamp now) override {
    paced_until_ = WallTime() + kLongestPacedRound;
    RETURN_IF_ERROR(
        Erase("SELECT id, length(value) FROM partitions CROSS JOIN records ON id >= base AND id < base + start", {}));
    RETURN_IF_ERROR(Compact(now));
    const bool busy = appended_bytes_.exchange(0) > kBusyBytes;
    if (!stale_journal_) return absl::OkStatus();
    RETURN_IF_ERROR(Shrink());
    // Emptying a long journal holds up appends, so while there are many it is done less often.
    if (busy && now - journal_emptied_ < kMinute) return absl::OkStatus();
    journal_emptied_ = now;
    ASSIGN_OR_RETURN(const bool emptied, copier_->Empty(reader_mutex_));
    stale_journal_ = !emptied;
    return absl::OkStatus();
  }

 private:
  struct Compaction {
    int64_t next = 0;  // the partition's end when it was last compacted
    Timestamp time = kNever;
  };

  static Partition PartitionOf(Row row) { return {std::string(row.Bytes(0)), static_cast<int>(row.Integer(1))}; }

  static absl::StatusOr<int64_t> BaseOf(Database& database, const Partition& partition) {
    return database.Integer("SELECT base FROM partitions WHERE topic = ? AND number = ?",
                            {partition.topic, partition.index});
  }

  absl::Status WriteCatalogue(const Change& change) {
    for (const TopicSpec& spec : change.topics) {
      for (int index = 0; index < spec.partitions; ++index) {
        RETURN_IF_ERROR(writer_->Run(
            R"(INSERT INTO partitions (base, topic, number, compacted, retention)
               VALUES ((SELECT coalesce(max(base) + ?1, 0) FROM partitions), ?2, ?3, ?4, ?5)
               ON CONFLICT (topic, number) DO UPDATE SET compacted = ?4, retention = ?5)",
            {kPartitionSpan, spec.name, index, int64_t{spec.compacted}, spec.retention}));
      }
    }
    for (const Position& position : change.positions) {
      RETURN_IF_ERROR(writer_->Run(
          "REPLACE INTO positions SELECT base, ?, ?, ? FROM partitions WHERE topic = ? AND number = ?",
          {change.group, position.offset, position.note, position.partition.topic, position.partition.index}));
    }
    for (const Position& start : change.starts) {
      RETURN_IF_ERROR(writer_->Run("UPDATE partitions SET start = max(start, ?) WHERE topic = ? AND number = ?",
                                   {start.offset, start.partition.topic, start.partition.index}));
    }
    return absl::OkStatus();
  }

  absl::Status WriteRecords(std::span<Change* const> changes, Timestamp now) {
    struct Tail {
      int64_t base;
      int64_t next;
    };
    std::map<Partition, Tail> tails;
    for (const Change* change : changes) {
      for (size_t i = 0; i < change->messages.size(); ++i) {
        const Message& message = change->messages[i];
        const auto [entry, first] = tails.try_emplace(message.to);
        Tail& tail = entry->second;
        if (first) {
          ASSIGN_OR_RETURN(tail.base, BaseOf(*writer_, message.to));
        }
        tail.next = change->offsets[i] + 1;
        RETURN_IF_ERROR(writer_->Run(
            "INSERT INTO records VALUES (?, ?, ?, ?)",
            {tail.base + change->offsets[i], now, message.key, std::optional<std::string_view>(message.value)}));
      }
    }
    for (const auto& [partition, tail] : tails) {
      RETURN_IF_ERROR(writer_->Run("UPDATE partitions SET next = ? WHERE base = ?", {tail.next, tail.base}));
    }
    return absl::OkStatus();
  }

  // A pass reads a whole partition's keys, so it waits until the partition has doubled or some minutes have passed.
  absl::Status Compact(Timestamp now) {
    std::vector<std::pair<int64_t, int64_t>> partitions;
    RETURN_IF_ERROR(surveyor_->Query("SELECT base, next FROM partitions WHERE compacted", {}, [&](Row row) {
      partitions.emplace_back(row.Integer(0), row.Integer(1));
      return true;
    }));
    for (const auto& [base, next] : partitions) {
      Compaction& last = compactions_[base];
      if (now - last.time < kCompactionLag) continue;
      if (now - last.time < kLongestCompactionGap) {
        ASSIGN_OR_RETURN(
            const int64_t older,
            surveyor_->Integer("SELECT count(*) FROM records WHERE id >= ? AND id < ?", {base, base + last.next}));
        if (next - last.next <= older) continue;
      }
      // In order of id, so that a tombstone outlives what it hides.
      RETURN_IF_ERROR(Erase(R"(SELECT id, length(value) FROM records WHERE id >= ?1 AND id < ?2 AND time <= ?3
                               AND (id NOT IN (SELECT max(id) FROM records WHERE id >= ?1 AND id < ?2 GROUP BY key)
                                    OR (time <= ?4 AND typeof(value) = 'null')) ORDER BY id)",
                            {base, base + next, now - kCompactionLag, now - kTombstoneLife}));
      last = {next, now};
    }
    return absl::OkStatus();
  }

  // Deletes the records whose ids and sizes `sql` selects.
  absl::Status Erase(const char* sql, std::initializer_list<Database::Value> values) {
    std::vector<std::pair<int64_t, int64_t>> doomed;
    RETURN_IF_ERROR(surveyor_->Query(sql, values, [&](Row row) {
      doomed.emplace_back(row.Integer(0), row.Integer(1));
      return true;
    }));
    erasure_due_ = 0;
    for (auto next = doomed.begin(); next != doomed.end();) {
      stale_journal_ = true;
      RETURN_IF_ERROR(Step([&](int64_t most) {
        for (int64_t bytes = 0; next != doomed.end() && bytes < most; ++next) {
          RETURN_IF_ERROR(writer_->Run("DELETE FROM records WHERE id = ?", {next->first}));
          bytes += next->second + kRowCost;
        }
        return absl::OkStatus();
      }));
    }
    return absl::OkStatus();
  }

  // Gives free pages back to the file system, but keeps some for the next appends.
  absl::Status Shrink() {
    while (true) {
      erasure_due_ = 0;
      ASSIGN_OR_RETURN(const int64_t free, surveyor_->Integer("PRAGMA freelist_count"));
      ASSIGN_OR_RETURN(const int64_t total, surveyor_->Integer("PRAGMA page_count"));
      if (free <= std::max<int64_t>(256, total / 4)) return absl::OkStatus();
      RETURN_IF_ERROR(Step([this](int64_t) { return writer_->Run("PRAGMA incremental_vacuum(32)"); }));
    }
  }

  // Erasing costs the disk as much as appending did, and in a burst it would hold appends up. So while they come, it
  // goes at twice their pace. `body` is told how many bytes to erase.
  absl::Status Step(absl::FunctionRef<absl::Status(int64_t)> body) {
    for (int waited = 0; waited < kLongestPause; ++waited) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));  // also since the mutex is not fair
      const Timestamp wall = WallTime();
      if (erasure_due_ >= kStepBytes || wall - last_append_ > kLongestPause || wall > paced_until_) break;
    }
    const int64_t bytes = std::max(kStepBytes, erasure_due_.exchange(0));
    return Commit(bytes, "PRAGMA synchronous = NORMAL", [&] { return body(bytes); });  // if lost, it is done again
  }

  absl::Status Commit(size_t bytes, const char* durability, absl::FunctionRef<absl::Status()> body) {
    const std::lock_guard lock(writer_mutex_);
    RETURN_IF_ERROR(writer_->RunScript(durability));
    absl::Status status = writer_->Transact(body);
    copier_->Wrote(bytes);
    return status;
  }

  const std::shared_ptr<void> guard_;
  std::mutex writer_mutex_;
  std::unique_ptr<Database> writer_;
  std::mutex reader_mutex_;
  std::unique_ptr<Database> reader_;  // never waits for the disk to sync

  std::unique_ptr<WalCopier> copier_;
  std::atomic<size_t> appended_bytes_ = 0;  // since the last round of tidying
  std::atomic<int64_t> erasure_due_ = 0;
  std::atomic<Timestamp> last_append_ = 0;

  // The tidying thread's own.
  std::unique_ptr<Database> surveyor_;
  std::map<int64_t, Compaction> compactions_;  // by base
  bool stale_journal_ = true;
  Timestamp journal_emptied_ = kNever;
  Timestamp paced_until_ = kNever;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::string& path, std::shared_ptr<void> guard) {
  auto store = std::make_unique<SqliteStore>(std::move(guard));
  RETURN_IF_ERROR(store->Open(path));
  return store;
}

}  // namespace segue
