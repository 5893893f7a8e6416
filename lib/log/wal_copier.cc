#include "log/wal_copier.h"

#include <spdlog/spdlog.h>

#include "base/status.h"
#include "log/scrubbing_vfs.h"

namespace segue {
namespace {

constexpr size_t kCopyAfterBytes = 4 << 20;
constexpr int64_t kRestartAfterPages = (32 << 20) / kPageBytes;
constexpr int64_t kFewPages = (1 << 20) / kPageBytes;
constexpr int kMostPasses = 4;

}  // namespace

WalCopier::WalCopier(std::unique_ptr<Database> database, std::mutex& writer_mutex)
    : database_(std::move(database)),
      writer_mutex_(writer_mutex),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void WalCopier::Wrote(size_t bytes) {
  const std::lock_guard lock(mutex_);
  uncopied_bytes_ += bytes;
  if (uncopied_bytes_ >= kCopyAfterBytes) due_.notify_one();
}

void WalCopier::Run(const std::stop_token& stop) {
  // The log starts over only once all of it has been copied, so the last few pages are copied with writers held back.
  const auto round = [this]() -> absl::Status {
    const std::lock_guard database_lock(database_mutex_);
    ASSIGN_OR_RETURN(const int64_t pages, Copy());
    if (pages < kRestartAfterPages) return absl::OkStatus();
    RETURN_IF_ERROR(CatchUp());
    const std::lock_guard writer_lock(writer_mutex_);
    return Copy().status();
  };
  std::unique_lock lock(mutex_);
  while (due_.wait(lock, stop, [this] { return uncopied_bytes_ >= kCopyAfterBytes; })) {
    uncopied_bytes_ = 0;
    lock.unlock();
    if (const absl::Status status = round(); !status.ok()) spdlog::warn("tidying the log: {}", status.ToString());
    lock.lock();
  }
}

absl::StatusOr<bool> WalCopier::Empty(std::mutex& reader_mutex) {
  const std::lock_guard database_lock(database_mutex_);
  RETURN_IF_ERROR(CatchUp());
  const std::scoped_lock lock(writer_mutex_, reader_mutex);
  ASSIGN_OR_RETURN(const int64_t busy, database_->Integer("PRAGMA wal_checkpoint(TRUNCATE)"));
  return busy == 0;
}

// Each pass copies what was written during the last.
absl::Status WalCopier::CatchUp() {
  int64_t before = 0;
  for (int pass = 0; pass < kMostPasses; ++pass) {
    ASSIGN_OR_RETURN(const int64_t pages, Copy());
    if (pages - std::exchange(before, pages) <= kFewPages) break;
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> WalCopier::Copy() {
  int64_t pages = 0;
  RETURN_IF_ERROR(database_->Query("PRAGMA wal_checkpoint(PASSIVE)", {}, [&](Database::Row row) {
    pages = row.Integer(1);
    return false;
  }));
  return pages;
}

}  // namespace segue
