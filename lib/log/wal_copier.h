#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "log/database.h"

namespace segue {

// Copies SQLite's write-ahead log into the database on a thread of its own. Left to SQLite, a commit would do so, and
// keep every other waiting for tens of milliseconds.
class WalCopier {
 public:
  // `database` is a connection for it alone. Whoever writes holds `writer_mutex`.
  WalCopier(std::unique_ptr<Database> database, std::mutex& writer_mutex);

  // After each commit, with about the bytes that it wrote.
  void Wrote(size_t bytes);
  // Cuts the log to nothing, since deleted bytes linger there. False if a backup in progress puts that off.
  absl::StatusOr<bool> Empty(std::mutex& reader_mutex);

 private:
  void Run(const std::stop_token& stop);
  absl::Status CatchUp();
  // Gives the pages that the log holds.
  absl::StatusOr<int64_t> Copy();

  std::mutex database_mutex_;  // taken before the writer's
  const std::unique_ptr<Database> database_;
  std::mutex& writer_mutex_;
  std::mutex mutex_;
  std::condition_variable_any due_;
  size_t uncopied_bytes_ = 0;
  std::jthread thread_;
};

}  // namespace segue
