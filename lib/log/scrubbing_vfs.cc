#include "log/scrubbing_vfs.h"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>

namespace segue {
namespace {

sqlite3_vfs* plain_vfs = nullptr;
const sqlite3_io_methods* plain_methods = nullptr;

// By SQLite's file format, a table's leaf page starts with the byte 13, has its row count at byte 3 and the start of
// its rows at byte 5, and follows an 8-byte header with two bytes for each row. Other pages may start with a page
// number, whose first byte stays below 13 in a file of at most kMaxPages.
int Write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  const auto* bytes = static_cast<const uint8_t*>(data);
  if (size != kPageBytes || bytes[0] != 13) return plain_methods->xWrite(file, data, size, offset);
  const int gap_start = 8 + 2 * (bytes[3] << 8 | bytes[4]);
  const int gap_end = bytes[5] << 8 | bytes[6];
  std::array<uint8_t, kPageBytes> page;
  std::copy_n(bytes, size, page.begin());
  if (gap_start < gap_end && gap_end <= size) std::fill(page.begin() + gap_start, page.begin() + gap_end, 0);
  return plain_methods->xWrite(file, page.data(), size, offset);
}

// The write-ahead log is left alone: its pages carry checksums, and it is truncated after each erasure.
int Open(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* granted) {
  const int code = plain_vfs->xOpen(plain_vfs, name, file, flags, granted);
  if (code != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0) return code;
  static const sqlite3_io_methods methods = [file] {
    plain_methods = file->pMethods;
    sqlite3_io_methods scrubbing = *plain_methods;
    scrubbing.xWrite = Write;
    return scrubbing;
  }();
  if (file->pMethods == plain_methods) file->pMethods = &methods;
  return code;
}

}  // namespace

const char* ScrubbingVfs() {
  static sqlite3_vfs vfs;
  static std::once_flag registered;
  std::call_once(registered, [] {
    plain_vfs = sqlite3_vfs_find(nullptr);
    vfs = *plain_vfs;
    vfs.zName = "segue";
    vfs.xOpen = Open;
    sqlite3_vfs_register(&vfs, 0);
  });
  return vfs.zName;
}

}  // namespace segue
