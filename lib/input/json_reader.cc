#include "input/json_reader.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <cstring>

#include "input/json_template.h"

namespace segue::input {
namespace {

namespace ondemand = simdjson::ondemand;

// In a shape, each key is followed by a mark. None of these bytes occurs in UTF-8.
constexpr char kValueMark = '\xFD';
constexpr char kOpenMark = '\xFE';
constexpr char kCloseMark = '\xFF';

}  // namespace

class JsonReader::Parser {
 public:
  explicit Parser(JsonReader& reader) : reader_(reader) {}

  simdjson::error_code Read(std::string_view json) {
    if (const size_t needed = json.size() + simdjson::SIMDJSON_PADDING; padded_.size() < needed)
      padded_.resize(2 * needed);
    std::memcpy(padded_.data(), json.data(), json.size());
    std::memset(padded_.data() + json.size(), 0, sizeof(uint64_t));
    json = {padded_.data(), json.size()};
    if (template_.Match(json, std::span(reader_.cells_).subspan(1))) return simdjson::SUCCESS;

    reader_.cells_.resize(1);
    template_.Clear();
    gap_start_ = json.data();
    const simdjson::error_code error = Parse(json);
    if (error || gap_start_ == nullptr) {
      template_.Clear();
    } else {
      template_.AddGap({gap_start_, json.data() + json.size()});
      padded_.swap(template_text_);
    }
    return error;
  }

 private:
  simdjson::error_code Parse(std::string_view json) {
    if (reader_.shape_.size() < padded_.size()) reader_.shape_.resize(padded_.size());
    has_escapes_ = json.find('\\') != std::string_view::npos;
    shape_end_ = reader_.shape_.data();
    ondemand::document document;
    ondemand::object object;
    if (const auto error = parser_.iterate(padded_.data(), json.size(), padded_.size()).get(document)) return error;
    if (const auto error = document.get_object().get(object)) return error;
    if (const auto error = ReadObject(object, 1, 0)) return error;
    reader_.shape_size_ = shape_end_ - reader_.shape_.data();
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
  }

  simdjson::error_code ReadObject(ondemand::object& object, int depth, size_t path_bytes) {
    for (auto result : object) {
      ondemand::field field;
      if (const auto error = std::move(result).get(field)) return error;
      const char* key_start = shape_end_;
      if (has_escapes_) {
        std::string_view key;
        if (const auto error = field.unescaped_key().get(key)) return error;
        shape_end_ = std::ranges::copy(key, shape_end_).out;
      } else {
        char* end = shape_end_;
        for (const char* letter = field.key().raw(); *letter != '"'; ++letter) *end++ = *letter;
        shape_end_ = end;
      }
      const size_t bytes = path_bytes + (shape_end_ - key_start) + 1;
      if (bytes > kMaxPathBytes || reader_.cells_.size() > kMaxFields) return simdjson::CAPACITY;
      if (const auto error = ReadValue(field.value(), depth, bytes)) return error;
    }
    return simdjson::SUCCESS;
  }

  simdjson::error_code ReadValue(ondemand::value& value, int depth, size_t path_bytes) {
    std::string_view token = value.raw_json_token();
    while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') token.remove_suffix(1);
    if (token.empty()) return simdjson::TAPE_ERROR;
    if (token[0] == '{') {
      if (depth == kMaxJsonDepth) return simdjson::CAPACITY;
      ondemand::object object;
      if (const auto error = value.get_object().get(object)) return error;
      *shape_end_++ = kOpenMark;
      const auto error = ReadObject(object, depth + 1, path_bytes);
      *shape_end_++ = kCloseMark;
      return error;
    }
    *shape_end_++ = kValueMark;
    Cell& cell = reader_.cells_.emplace_back();
    if (gap_start_ != nullptr) {
      template_.AddGap({gap_start_, token.data()});
      gap_start_ = token[0] == '[' ? nullptr : token.data() + token.size();
    }
    if (token[0] == '"') {
      if (has_escapes_) return value.get_string().get(cell.text);
      if (token.size() < 2 || token.back() != '"') return simdjson::TAPE_ERROR;
      cell.text = token.substr(1, token.size() - 2);
    } else if (token[0] == '[') {
      cell = {"[...]", Cell::kList};
    } else if (const std::optional<Cell> literal = LiteralCell(token)) {
      cell = *literal;
    } else {
      return simdjson::TAPE_ERROR;
    }
    return simdjson::SUCCESS;
  }

  JsonReader& reader_;
  ondemand::parser parser_;
  std::vector<char> padded_;
  JsonTemplate template_;            // of the last record that was parsed, whose shape the reader still has
  std::vector<char> template_text_;  // that record
  const char* gap_start_ = nullptr;  // null once the record has shown an array, whose end is not known
  bool has_escapes_ = false;
  char* shape_end_ = nullptr;
};

JsonReader::JsonReader() : parser_(std::make_unique<Parser>(*this)), cells_(1) {}
JsonReader::~JsonReader() = default;

absl::Status JsonReader::Read(std::string_view key, std::string_view json) {
  cells_[0] = {key};
  switch (parser_->Read(json)) {
    case simdjson::SUCCESS:
      return absl::OkStatus();
    case simdjson::UTF8_ERROR:
      return absl::FailedPreconditionError("bad_encoding: the record is not UTF-8");
    case simdjson::CAPACITY:
      return absl::InvalidArgumentError(
          fmt::format("too_large: a record may have {} fields, {} levels of nesting and paths of {} bytes", kMaxFields,
                      kMaxJsonDepth, kMaxPathBytes));
    default:
      return absl::InvalidArgumentError("bad_json: the record is not one complete JSON object");
  }
}

std::vector<std::string> JsonReader::Paths() const {
  std::vector<std::string> paths{"$key"};
  std::vector<size_t> prefixes{0};
  std::string path;
  for (const char letter : shape()) {
    if (letter == kOpenMark) {
      path += '.';
      prefixes.push_back(path.size());
    } else if (letter == kValueMark || letter == kCloseMark) {
      letter == kValueMark ? paths.push_back(path) : prefixes.pop_back();
      path.resize(prefixes.back());
    } else {
      path += letter;
    }
  }
  return paths;
}

}  // namespace segue::input
