#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "base/time.h"
#include "report/json.h"

namespace segue {

// Creates the folder if need be. An earlier file is replaced only by a complete one.
absl::Status WriteOutputFile(const std::string& folder, const std::string& name,
                             absl::FunctionRef<void(std::ostream&)> write);

// Aligns the columns under the first row. Numbers go to the right, and control characters are escaped.
std::string FormatTable(const std::vector<std::vector<std::string>>& rows);

// As in 809,490.
std::string WithCommas(int64_t number);

// Shows how far long work has come, on standard error. Work that is over within a second shows nothing.
class ProgressLine {
 public:
  explicit ProgressLine(std::string doing) : doing_(std::move(doing)) {}
  ~ProgressLine();
  void Update(double share);

 private:
  const std::string doing_;
  Timestamp next_ = WallTime() + kSecond;
  bool on_screen_ = false;
};

}  // namespace segue
