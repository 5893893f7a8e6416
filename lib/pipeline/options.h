#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "base/calendar.h"
#include "settings/table.h"
#include "store/topics.h"

namespace segue {

struct ClockOptions {
  Duration lateness = kDay;
  Duration idle_after = 5 * kSecond;
  Duration max_future = kDay;
  Duration dead_feed_after = 0;
};

struct ChangeOptions {
  bool enabled = true;
  double margin = 0.05;
  Duration settle = kDay;
  Duration retention = 7 * kDay;
  bool current_segments = false;
};

struct PrivacyOptions {
  std::string key;
  bool pseudonyms = false;
  Duration purge_after = kHour;
};

struct PipelineOptions {
  std::string topic_prefix = "segue";
  Duration window = 30 * kDay;
  std::string time_zone = "UTC";
  int shards = 16;
  int sample = 10'000;
  Duration fact_retention = 0;
  Duration reject_retention = 14 * kDay;
  Duration trim_delay = 5 * kMinute;
  ClockOptions clock;
  ChangeOptions changes;
  PrivacyOptions privacy;

  // Derived by Complete().
  Calendar calendar{window};

  Topics topics() const { return Topics(topic_prefix); }
  // The id under which a customer is stored.
  std::string StoredId(std::string_view customer_id) const;
};

void Declare(SettingsTable& table, PipelineOptions& options);

// Checks the rules that span settings, and fills in what is derived.
absl::Status Complete(PipelineOptions& options);

// How many past windows are closed again when history arrives late.
inline constexpr int kRebuildWindows = 36;

}  // namespace segue
