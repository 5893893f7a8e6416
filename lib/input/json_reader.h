#pragma once

#include <absl/status/status.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "input/text.h"

namespace segue::input {

inline constexpr int kMaxJsonDepth = 32;
inline constexpr size_t kMaxFields = 4096;
inline constexpr size_t kMaxPathBytes = 1024;

// Flattens a JSON object into a row, whose columns are paths such as customer.id. Arrays are not entered.
class JsonReader {
 public:
  JsonReader();
  ~JsonReader();

  // The first cell, at the path $key, is `key`. The row is valid until the next call, and while `key` is.
  absl::Status Read(std::string_view key, std::string_view json);

  const std::vector<Cell>& cells() const { return cells_; }
  // The same for two records only if their paths are.
  std::string_view shape() const { return {shape_.data(), shape_size_}; }
  std::vector<std::string> Paths() const;

 private:
  class Parser;

  std::unique_ptr<Parser> parser_;
  std::vector<Cell> cells_;
  std::string shape_;
  size_t shape_size_ = 0;
};

}  // namespace segue::input
