#pragma once

#include <map>
#include <string>
#include <vector>

#include "settings/table.h"

namespace segue {

enum class DateOrder { kAuto, kDayFirst, kMonthFirst, kYearFirst };
enum class DecimalMark { kAuto, kPoint, kComma };

struct InputOptions {
  std::vector<std::string> topics{"transactions"};
  // [SOURCE:]FIELD=RULE, from --map. These override `mappings`.
  std::vector<std::string> map;
  // Source (a topic, a file name or a pattern with *) to field to rule.
  std::map<std::string, std::map<std::string, std::string>> mappings;
  std::string currency;
  std::map<std::string, double> rates;  // units of `currency` for one unit of each other currency
  std::vector<std::string> ignore_customers;
  DateOrder date_order = DateOrder::kAuto;
  DecimalMark decimal_mark = DecimalMark::kAuto;
  std::string encoding;  // an iconv name; empty for UTF-8
  int max_record_bytes = 1 << 20;
  double max_rejected_share = 0.5;
};

void Declare(SettingsTable& table, InputOptions& options);

// Checks what no single setting shows.
absl::Status Validate(const InputOptions& options);

}  // namespace segue
