#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

// The benchmark programs pass each other records on standard input and output: four bytes of length, then the bytes.
namespace segue::bench {

inline void Require(bool condition, const char* otherwise) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", otherwise);
  std::_Exit(1);
}

inline void WriteRecord(std::string_view record) {
  const uint32_t size = record.size();
  Require(std::fwrite(&size, sizeof size, 1, stdout) == 1 && std::fwrite(record.data(), 1, size, stdout) == size,
          "cannot write a record");
}

// False at the end of the input.
inline bool ReadRecord(std::string& record) {
  uint32_t size = 0;
  if (std::fread(&size, sizeof size, 1, stdin) != 1) return false;
  record.resize(size);
  Require(std::fread(record.data(), 1, size, stdin) == size, "the last record is cut short");
  return true;
}

}  // namespace segue::bench
