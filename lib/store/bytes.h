#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "base/short_text.h"

// Cursors for the packed formats. Protobuf's coded streams cost several times more for each small field.
namespace segue {

static_assert(std::endian::native == std::endian::little, "the stored formats are little-endian");

// Writes into room that was made before.
class ByteWriter {
 public:
  explicit ByteWriter(char* at) : at_(at) {}

  template <typename T>
  void Fixed(const T& value) {
    Raw(&value, sizeof value);
  }
  void Varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) Fixed(static_cast<uint8_t>(value | 0x80));
    Fixed(static_cast<uint8_t>(value));
  }
  void Signed(int64_t value) { Varint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63)); }
  // At most 255 bytes.
  void ShortText(std::string_view text) {
    Fixed(static_cast<uint8_t>(text.size()));
    CopyShort(text, at_);
    at_ += text.size();
  }
  void Raw(const void* data, size_t size) {
    std::memcpy(at_, data, size);
    at_ += size;
  }

  char* at() const { return at_; }

 private:
  char* at_;
};

class ByteBuffer {
 public:
  // Makes room for `most` bytes at the end. What is written there counts once it is kept.
  ByteWriter Open(size_t most) {
    if (size_ + most > bytes_.size()) bytes_.resize(std::max(size_ + most + 256, 2 * size_));
    return ByteWriter(bytes_.data() + size_);
  }
  void Keep(ByteWriter written) { size_ = written.at() - bytes_.data(); }

  std::string_view view() const { return {bytes_.data(), size_}; }
  size_t size() const { return size_; }
  void Clear() { size_ = 0; }

 private:
  std::string bytes_;
  size_t size_ = 0;
};

// Reading past the end yields zeros and clears ok().
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  std::string_view Raw(size_t size) { return Has(size) ? std::string_view(std::exchange(at_, at_ + size), size) : ""; }
  template <typename T>
  T Fixed() {
    T value{};
    if (Has(sizeof value)) std::memcpy(&value, std::exchange(at_, at_ + sizeof value), sizeof value);
    return value;
  }
  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = Fixed<uint8_t>();
      value |= uint64_t{byte & 0x7Fu} << shift;
      if (byte < 0x80) break;
    }
    return value;
  }
  int64_t Signed() {
    const uint64_t value = Varint();
    return static_cast<int64_t>(value >> 1 ^ -(value & 1));
  }
  std::string_view ShortText() { return Raw(Fixed<uint8_t>()); }

  void Fail() {
    ok_ = false;
    at_ = end_;
  }
  bool ok() const { return ok_; }
  bool done() const { return at_ == end_; }
  const char* at() const { return at_; }

 private:
  bool Has(size_t size) {
    if (size <= static_cast<size_t>(end_ - at_)) [[likely]]
      return true;
    Fail();
    return false;
  }

  const char* at_;
  const char* end_;
  bool ok_ = true;
};

}  // namespace segue
