#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "log/log.h"

namespace segue {

// Half a year of a small shop as JSON records, with what a correct count of them comes to. Most have no event id, so
// that reading one twice shows.
struct Story {
  static constexpr const char* kTopic = "transactions";
  static constexpr int kPartitions = 3;

  struct Totals {
    int64_t orders = 0;
    int64_t money = 0;

    bool operator==(const Totals&) const = default;
  };

  explicit Story(uint64_t seed);

  std::vector<Message> records;  // out of order by less than the allowed lateness
  std::map<std::string, Totals> customers;
  std::multiset<std::pair<int, int64_t>> rejects;  // partition and offset
  Timestamp last_sale = 0;
  int64_t applied = 0;
  int64_t duplicates = 0;
};

}  // namespace segue
