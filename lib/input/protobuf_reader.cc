#include "input/protobuf_reader.h"

#include <google/protobuf/io/coded_stream.h>

#include <bit>

namespace segue::input {
namespace {

using google::protobuf::io::CodedInputStream;

enum WireType : uint32_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

// A field's number in event.proto is one more than its Field.
constexpr uint32_t kLastFieldNumber = kDurationMinutes + 1;

CodedInputStream StreamOf(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
}

// Calls visit(field number, wire type, integer, bytes) for each field of a message, while that succeeds.
template <typename Visit>
bool ForEachField(std::string_view message, Visit visit) {
  CodedInputStream stream = StreamOf(message);
  while (!stream.ExpectAtEnd() && stream.CurrentPosition() < std::ssize(message)) {
    const uint32_t tag = stream.ReadTagNoLastTag();
    const uint32_t type = tag & 7;
    uint64_t value = 0;
    std::string_view bytes;
    if (type == kVarint || type == kBytes) {
      if (!stream.ReadVarint64(&value)) return false;
    } else if (type == kFixed64 ? !stream.ReadLittleEndian64(&value) : (type != kFixed32 || !stream.Skip(4))) {
      return false;
    }
    if (type == kBytes) {
      bytes = message.substr(stream.CurrentPosition(), value);
      if (bytes.size() != value || !stream.Skip(static_cast<int>(value))) return false;
    }
    if (tag >> 3 == 0 || !visit(tag >> 3, type, value, bytes)) return false;
  }
  return true;
}

bool ReadTimestamp(std::string_view message, Cell& cell) {
  std::array<uint64_t, 2> parts{};
  const bool valid = ForEachField(message, [&](uint32_t number, uint32_t type, uint64_t value, std::string_view) {
    if (number <= parts.size()) parts[number - 1] = value;
    return number <= parts.size() && type == kVarint;
  });
  cell = TimeCell(static_cast<int64_t>(parts[0]), static_cast<int32_t>(parts[1]));
  return valid;
}

}  // namespace

Cell TimeCell(int64_t seconds, int32_t nanos) {
  const int32_t millis = nanos / 1'000'000;
  return {.type = Cell::kMillis, .number = static_cast<double>(seconds) * 1000 + millis};
}

bool ReadProtobufEvent(std::string_view bytes, FieldCells& cells) {
  cells.fill({});
  return ForEachField(bytes, [&](uint32_t number, uint32_t type, uint64_t value, std::string_view text) {
    if (number > kLastFieldNumber) return true;
    const auto field = static_cast<Field>(number - 1);
    if (field == kTime || field == kScheduledAt) return type == kBytes && ReadTimestamp(text, cells[field]);
    const bool is_number = field == kAmount || field == kQuantity || field == kUnitPrice || field == kDurationMinutes;
    cells[field] = is_number ? NumberCell(std::bit_cast<double>(value)) : Cell{text};
    return type == (is_number ? kFixed64 : kBytes);
  });
}

bool SkipMessageIndexes(std::string_view& bytes) {
  CodedInputStream stream = StreamOf(bytes);
  uint32_t zigzag_count = 0;
  if (!stream.ReadVarint32(&zigzag_count) || zigzag_count % 2 != 0) return false;
  for (uint32_t index = 0, left = zigzag_count / 2; left > 0; --left) {
    if (!stream.ReadVarint32(&index)) return false;
  }
  bytes.remove_prefix(stream.CurrentPosition());
  return true;
}

}  // namespace segue::input
