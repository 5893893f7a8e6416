#pragma once

#include <array>
#include <string_view>

#include "input/mapping.h"
#include "input/text.h"

namespace segue::input {

// A cell for each Field.
using FieldCells = std::array<Cell, kFieldCount>;

// Reads a serialised v1::Event in place, which its generated class cannot do without allocating. Fails on other
// messages, as far as their wire types show.
bool ReadProtobufEvent(std::string_view bytes, FieldCells& cells);

// Removes the message indexes that Schema Registry's serialisers put in front of a message.
bool SkipMessageIndexes(std::string_view& bytes);

inline Cell NumberCell(double number) { return {.type = Cell::kDouble, .number = number}; }
Cell TimeCell(int64_t seconds, int32_t nanos);

}  // namespace segue::input
