#include "input/options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <yaml-cpp/yaml.h>

#include <cmath>

namespace segue {
namespace {

absl::Status SetMappings(const YAML::Node& value, InputOptions& options) {
  const auto malformed = [] { return absl::InvalidArgumentError("must be of the form {SOURCE: {FIELD: COLUMN}}"); };
  if (!value.IsMap()) return value.IsNull() ? absl::OkStatus() : malformed();
  for (const auto& source : value) {
    const std::string& name = source.first.Scalar();
    // `--set input.mappings.SOURCE.FIELD=COLUMN` arrives with SOURCE.FIELD as one key.
    if (const size_t dot = name.rfind('.'); source.second.IsScalar() && dot != std::string::npos) {
      options.mappings[name.substr(0, dot)][name.substr(dot + 1)] = source.second.Scalar();
      continue;
    }
    if (!source.second.IsMap()) return malformed();
    for (const auto& rule : source.second) {
      if (!rule.second.IsScalar() && !rule.second.IsNull()) return malformed();
      options.mappings[name][rule.first.Scalar()] = rule.second.Scalar();
    }
  }
  return absl::OkStatus();
}

absl::Status SetRates(const YAML::Node& value, InputOptions& options) {
  if (!value.IsMap() && !value.IsNull()) return absl::InvalidArgumentError("must be of the form {JPY: 0.006}");
  for (const auto& item : value) {
    const double rate = item.second.as<double>(0);
    if (!(rate > 0 && std::isfinite(rate))) {
      return absl::InvalidArgumentError("the rate of " + item.first.Scalar() + " must be a number above zero");
    }
    options.rates[absl::AsciiStrToUpper(item.first.Scalar())] = rate;
  }
  return absl::OkStatus();
}

}  // namespace

void Declare(SettingsTable& table, InputOptions& options) {
  table.List("input.topics", options.topics, "The Kafka topics that hold your events.");
  const auto show_mappings = [&options] {
    return absl::StrJoin(options.mappings, "; ", [](std::string* out, const auto& source) {
      *out += source.first + ": " + absl::StrJoin(source.second, " ", absl::PairFormatter("="));
    });
  };
  table.Custom({"input.mappings", "For each topic, file name or pattern, the column or path that holds each field.",
                "a map of the form {SOURCE: {FIELD: COLUMN}}", show_mappings,
                [&options](const YAML::Node& value) { return SetMappings(value, options); }});
  table.Text("input.currency", options.currency,
             "The currency of all results, such as EUR. Without it, the input may name only one currency.");
  table.Custom({"input.rates", "What one unit of each other currency is worth in input.currency.",
                "a map such as {JPY: 0.006}",
                [&options] { return absl::StrJoin(options.rates, ",", absl::PairFormatter("=")); },
                [&options](const YAML::Node& value) { return SetRates(value, options); }});
  table.List("input.ignore_customers", options.ignore_customers,
             "Placeholder ids, such as WALK_IN, whose events are left out.");
  table.Choice("input.date_order", options.date_order,
               {{"auto", DateOrder::kAuto},
                {"dmy", DateOrder::kDayFirst},
                {"mdy", DateOrder::kMonthFirst},
                {"ymd", DateOrder::kYearFirst}},
               "How to read a date such as 01/05/19. With auto, a file's other dates must settle it.");
  table.Choice("input.decimal_mark", options.decimal_mark,
               {{"auto", DecimalMark::kAuto}, {"point", DecimalMark::kPoint}, {"comma", DecimalMark::kComma}},
               "How to read a number such as 1.234. With auto, a file's other numbers must settle it.");
  table.Text("input.encoding", options.encoding,
             "The encoding of files that are not UTF-8, such as windows-1252 or utf-16.");
  table.Integer("input.max_record_bytes", options.max_record_bytes, 1024, 1 << 28,
                "The size above which a row or a record is rejected.");
  table.Number("input.max_rejected_share", options.max_rejected_share, 0, 1,
               "A file with a greater share of unusable rows is an error.");
}

absl::Status Validate(const InputOptions& options) {
  if (options.currency.empty() ? options.rates.empty() : options.currency.size() == 3) return absl::OkStatus();
  return absl::InvalidArgumentError("set input.currency to the code, such as EUR, that input.rates converts into");
}

}  // namespace segue
