#include "input/file_bytes.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/status.h"
#include "input/text.h"

namespace segue::input {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";
// Real exports shrink about tenfold.
constexpr size_t kMaxGzipRatio = 200;
constexpr size_t kAlwaysAllowedBytes = 256 << 20;

constexpr std::pair<std::string_view, std::string_view> kOtherFormats[] = {
    {"PK\x03\x04", "an Excel workbook (.xlsx) or another zip archive; save the sheet as CSV, or unzip it"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook (.xls); save the sheet as CSV"},
    {"PAR1", "a Parquet file; convert it to CSV, as with: duckdb -c \"COPY (FROM 'FILE') TO 'events.csv'\""},
    {"Obj\x01", "an Avro file; convert it to JSON Lines, as with: avro-tools tojson FILE"},
    {"SQLite format", "an SQLite database; export a table as CSV, as with: sqlite3 -csv -header FILE QUERY"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; pipe it in, as with: zstdcat FILE | segue ... -"},
    {"BZh9", "compressed with bzip2; pipe it in, as with: bzcat FILE | segue ... -"},
    {"\xFD\x37zXZ", "compressed with xz; pipe it in, as with: xzcat FILE | segue ... -"},
    {"%PDF-", "a PDF document; export the data as CSV"}};

absl::Status SystemError() { return absl::NotFoundError(std::strerror(errno)); }

// Zeroed memory with padding after it, of which only the pages that get written are paid for.
absl::StatusOr<std::shared_ptr<char>> Allocate(size_t capacity) {
  const size_t size = capacity + kPaddingBytes;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return SystemError();

  return std::shared_ptr<char>(static_cast<char*>(memory), [size](char* bytes) { munmap(bytes, size); });
}

absl::Status Reserve(size_t capacity, FileBytes& bytes) {
  ASSIGN_OR_RETURN(std::shared_ptr<char> memory, Allocate(capacity));
  std::ranges::copy(bytes.text, memory.get());
  bytes = {{memory.get(), bytes.text.size()}, memory};
  return absl::OkStatus();
}

absl::StatusOr<FileBytes> ReadAll(int file) {
  FileBytes bytes;
  if (struct stat info;
      fstat(file, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0 && lseek(file, 0, SEEK_CUR) == 0) {
    RETURN_IF_ERROR(Reserve(info.st_size, bytes));
    if (mmap(bytes.owner.get(), info.st_size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED) {
      return FileBytes{{bytes.owner.get(), static_cast<size_t>(info.st_size)}, bytes.owner};
    }
  }
  for (size_t capacity = 0;;) {
    const size_t size = bytes.text.size();
    if (size == capacity) RETURN_IF_ERROR(Reserve(capacity = std::max<size_t>(4 * capacity, 1 << 20), bytes));
    const ssize_t count = read(file, bytes.owner.get() + size, capacity - size);
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) return SystemError();
    if (count > 0) bytes.text = {bytes.owner.get(), size + count};
  }
}

absl::StatusOr<FileBytes> Gunzip(std::string_view packed) {
  const size_t capacity = std::max(kAlwaysAllowedBytes, packed.size() * kMaxGzipRatio);
  ASSIGN_OR_RETURN(const std::shared_ptr<char> memory, Allocate(capacity));
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  size_t size = 0;
  while (packed.find_first_not_of('\0') != std::string_view::npos) {
    size_t used = 0;
    size_t made = 0;
    const libdeflate_result result = libdeflate_gzip_decompress_ex(decompressor.get(), packed.data(), packed.size(),
                                                                   memory.get() + size, capacity - size, &used, &made);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
      return absl::InvalidArgumentError(
          fmt::format("it unpacks to more than {} times its size; if that is right, gunzip it first", kMaxGzipRatio));
    }
    if (result != LIBDEFLATE_SUCCESS) return absl::DataLossError("the gzip data is damaged or cut short");
    packed.remove_prefix(used);
    size += made;
  }
  return FileBytes{{memory.get(), size}, memory};
}

absl::StatusOr<FileBytes> ToUtf8(std::string_view text, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return absl::InvalidArgumentError("--encoding " + Quoted(encoding) + " is unknown; `iconv --list` names them");
  }
  const absl::Cleanup close = [converter] { iconv_close(converter); };
  size_t in_left = text.size();
  size_t out_left = 4 * text.size();
  ASSIGN_OR_RETURN(const std::shared_ptr<char> memory, Allocate(out_left));
  char* in = const_cast<char*>(text.data());
  char* out = memory.get();
  if (iconv(converter, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1)) {
    return absl::InvalidArgumentError(fmt::format("byte {} is not {}; check --encoding", in - text.data(), encoding));
  }
  return FileBytes{{memory.get(), out}, memory};
}

}  // namespace

absl::StatusOr<FileBytes> LoadText(const std::string& path, const std::string& encoding) {
  const int file = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return SystemError();
  const absl::Cleanup close_file = [file] { close(file); };
  ASSIGN_OR_RETURN(FileBytes bytes, ReadAll(file));
  if (bytes.text.starts_with(kGzipMagic)) {
    ASSIGN_OR_RETURN(bytes, Gunzip(bytes.text));
  }
  for (const auto& [magic, advice] : kOtherFormats) {
    if (bytes.text.starts_with(magic)) return absl::InvalidArgumentError(fmt::format("this is {}", advice));
  }
  if (!encoding.empty() && Folded(encoding) != "utf8") {
    ASSIGN_OR_RETURN(bytes, ToUtf8(bytes.text, encoding));
  }
  ConsumePrefix(bytes.text, "\ufeff");
  return bytes;
}

}  // namespace segue::input
