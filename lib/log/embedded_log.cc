#include "log/embedded_log.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "base/status.h"
#include "log/database.h"
#include "log/local_log.h"
#include "log/sqlite_store.h"

namespace segue {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFileName = "log.sqlite";

using Descriptor = std::shared_ptr<int>;

absl::Status SystemError(const std::string& action, std::error_code error = {errno, std::generic_category()}) {
  return absl::FailedPreconditionError("cannot " + action + ": " + error.message());
}

absl::StatusOr<Descriptor> OpenPrivately(const fs::path& path, int flags) {
  const int number = open(path.c_str(), flags | O_CLOEXEC, 0600);
  if (number < 0) return SystemError("open " + path.string());
  return Descriptor(new int(number), [](const int* open) {
    close(*open);
    delete open;
  });
}

// Creates the folder if need be, and keeps other processes out for as long as the result lives.
absl::StatusOr<Descriptor> Claim(const fs::path& folder) {
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) return SystemError("create the folder " + folder.string(), error);
  ASSIGN_OR_RETURN(Descriptor claim, OpenPrivately(folder, O_RDONLY | O_DIRECTORY));
  if (flock(*claim, LOCK_EX | LOCK_NB) == 0) return claim;
  if (errno != EWOULDBLOCK) return SystemError("lock " + folder.string());
  return absl::FailedPreconditionError(folder.string() +
                                       " is in use by another Segue process: stop that one, or choose another folder");
}

// Absolute, because SQLite reads a name that starts with "file:" as a URI.
fs::path FileIn(const std::string& folder) { return fs::absolute(fs::path(folder) / kFileName); }

absl::Status Copy(const fs::path& from, const fs::path& to) {
  ASSIGN_OR_RETURN(const Descriptor copy, OpenPrivately(to, O_WRONLY | O_CREAT | O_TRUNC));
  ASSIGN_OR_RETURN(const std::unique_ptr<Database> source, Database::Open(from));
  RETURN_IF_ERROR(WithContext(source->Run("VACUUM INTO CAST(? AS TEXT)", {to.native()}), "writing " + to.string()));
  return fsync(*copy) == 0 ? absl::OkStatus() : SystemError("write " + to.string());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Log>> OpenEmbeddedLog(const std::string& folder, LocalOptions options) {
  ASSIGN_OR_RETURN(Descriptor claim, Claim(folder));
  // SQLite gives its side files the permissions of this one.
  RETURN_IF_ERROR(OpenPrivately(FileIn(folder), O_WRONLY | O_CREAT).status());
  ASSIGN_OR_RETURN(std::unique_ptr<Store> store, OpenSqliteStore(FileIn(folder), std::move(claim)));
  return OpenLocalLog(std::move(store), std::move(options));
}

absl::Status BackUpEmbeddedLog(const std::string& folder, const std::string& destination) {
  std::error_code error;
  if (!fs::exists(FileIn(folder), error)) return absl::NotFoundError(folder + " holds no Segue log");
  if (fs::exists(FileIn(destination), error)) {
    return absl::AlreadyExistsError(destination + " already holds a log: back up to a new folder");
  }
  ASSIGN_OR_RETURN(const Descriptor claim, Claim(destination));
  // The copy gets its name only once it is whole.
  const fs::path partial = FileIn(destination) += ".partial";
  if (absl::Status copied = Copy(FileIn(folder), partial); !copied.ok()) {
    fs::remove(partial, error);
    return copied;
  }
  fs::rename(partial, FileIn(destination), error);
  if (error) return SystemError("rename " + partial.string(), error);
  return fsync(*claim) == 0 ? absl::OkStatus() : SystemError("write " + destination);
}

}  // namespace segue
