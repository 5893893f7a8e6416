#include "view/segments_csv.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "input/csv_output.h"

namespace segue {
namespace {

// Up to six decimals, which is all that money has, and never an exponent.
char* WriteNumber(double value, char* out) {
  constexpr int kRoom = 40;
  if (std::abs(value) >= 9e9) return std::to_chars(out, out + kRoom, value, std::chars_format::fixed).ptr;
  const int64_t millionths = std::llrint(std::abs(value) * 1e6);
  if (value < 0 && millionths != 0) *out++ = '-';
  out = std::to_chars(out, out + kRoom, millionths / 1'000'000).ptr;
  if (millionths % 1'000'000 == 0) return out;
  char* end = std::to_chars(out, out + kRoom, 1'000'000 + millionths % 1'000'000).ptr;
  *out = '.';
  while (end[-1] == '0') --end;
  return end;
}

}  // namespace

std::string SegmentsCsvHeader() {
  return fmt::format("customer_id,segment_id,segment_name,{},rfm_label,model_version,as_of\n",
                     fmt::join(kFeatureNames, ","));
}

void AppendSegmentsCsvRow(std::string_view customer_id, const Model* model, SegmentId segment, Rfm rfm,
                          const Features& features, Timestamp as_of, std::string& out) {
  AppendCsvText(customer_id, out);
  out += ',';
  if (segment != kNoSegment) out += std::to_string(segment);
  out += ',';
  if (model) AppendCsvText(model->NameOf(segment), out);
  char numbers[kFeatureCount * 48];
  char* end = numbers;
  for (const double value : features) {
    *end = ',';
    end = WriteNumber(value, end + 1);
  }
  out.append(numbers, end) += ',';
  AppendCsvText(RfmLabel(rfm), out);
  out += ',';
  if (model) out += std::to_string(model->version());
  out.append(",").append(FormatTime(as_of)) += '\n';
}

}  // namespace segue
