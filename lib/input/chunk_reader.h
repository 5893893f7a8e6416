#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "input/csv_scanner.h"
#include "input/event_builder.h"
#include "input/json_decoder.h"
#include "input/layout.h"

namespace segue::input {

// What the readers of one file share.
struct FileContext {
  const InputOptions& options;
  const Calendar& calendar;
  std::string_view text;  // padded like a FileBytes'
  Layout layout;
  FieldRules rules;
  Mapping mapping;     // of a table
  uint32_t index = 0;  // among the files, which each event gets in its `occurrence`
};

// The rows that failed with one code.
struct Failures {
  int64_t count = 0;
  absl::Status first;
  std::string_view first_row;
};

// What came of a run of rows.
struct Chunk {
  const char* begin = nullptr;
  const char* end = nullptr;
  std::vector<Event> events;
  std::vector<std::unique_ptr<char[]>> id_bytes;
  int64_t rows = 0;
  int64_t purchases_without_amount = 0;
  std::map<std::string, Failures, std::less<>> failures;  // by code
  FileStyle style;
  std::string currency;
  bool has_ids = false;
  bool needs_sorting = false;  // the times are out of order, or some are estimates
};

// Reads one part of a file at a time. Each thread needs its own.
class ChunkReader {
 public:
  explicit ChunkReader(const FileContext& file);

  // Reads the rows that start in [begin, limit), in the style and the currency that the file has shown so far.
  void Read(const char* begin, const char* limit, const FileStyle& style, const std::string& currency);

  Chunk& chunk() { return chunk_; }
  const JsonDecoder& json() const { return json_; }

 private:
  // Both move past the row, and give nothing for a blank one.
  std::optional<absl::Status> ReadJsonLine(const char*& position);
  std::optional<absl::Status> ReadTableRow(const char*& position);
  absl::Status TooLarge() const;
  void CountFailure(const absl::Status& status, std::string_view row);
  std::string_view Keep(std::string_view id);

  const FileContext& file_;
  const char* end_;
  Chunk chunk_;
  EventBuilder builder_;
  JsonDecoder json_;
  CsvScanner scanner_;
  std::vector<Cell> cells_;
  std::span<char> free_bytes_;
  std::string_view last_id_;
};

}  // namespace segue::input
