#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <string_view>

namespace segue::input {

// How far past the end of a FileBytes' text a reader may look.
inline constexpr size_t kPaddingBytes = 64;

struct FileBytes {
  std::string_view text;
  std::shared_ptr<char> owner;
};

// The text of a file, or of standard input for "-": gunzipped, converted from `encoding` unless that is empty, and
// without a byte-order mark. Formats that are not text are refused by name.
absl::StatusOr<FileBytes> LoadText(const std::string& path, const std::string& encoding);

}  // namespace segue::input
