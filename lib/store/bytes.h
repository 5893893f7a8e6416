#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

// Cursors for the packed formats. Protobuf's coded streams cost several times more for each small field.
namespace segue {

static_assert(std::endian::native == std::endian::little, "the stored formats are little-endian");

class ByteWriter {
 public:
  // Every write must be covered by an earlier call.
  void Reserve(size_t more) {
    if (size_ + more > bytes_.size()) bytes_.resize(std::max(size_ + more + 256, 2 * size_));
  }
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
    Raw(text.data(), text.size());
  }
  void Raw(const void* data, size_t size) {
    std::memcpy(bytes_.data() + size_, data, size);
    size_ += size;
  }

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
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  std::string_view Raw(size_t size) {
    if (size > bytes_.size()) {
      Fail();
      return {};
    }
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return taken;
  }
  template <typename T>
  T Fixed() {
    T value{};
    if (const std::string_view raw = Raw(sizeof value); !raw.empty()) std::memcpy(&value, &raw[0], sizeof value);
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
    bytes_ = {};
  }
  bool ok() const { return ok_; }
  bool done() const { return bytes_.empty(); }

 private:
  std::string_view bytes_;
  bool ok_ = true;
};

}  // namespace segue
