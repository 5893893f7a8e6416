#pragma once

#include <string_view>

// The files under web/, and Chart.js, as they were at build time.
namespace segue {

struct Asset {
  std::string_view text;
  std::string_view sha256;  // 32 bytes
};

extern const std::string_view kPageBody;
extern const Asset kPageStyle;
extern const Asset kPageScript;

}  // namespace segue
