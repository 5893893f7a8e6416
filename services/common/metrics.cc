#include "common/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <limits>

namespace segue {
namespace {

using prometheus::MetricType;

prometheus::ClientMetric& NewMetric(std::vector<prometheus::MetricFamily>& families, const std::string& name,
                                    const std::string& help, MetricType type, const MetricSink::Labels& labels = {}) {
  auto family = std::ranges::find(families, name, &prometheus::MetricFamily::name);
  if (family == families.end()) family = families.insert(family, {name, help, type});
  prometheus::ClientMetric& metric = family->metric.emplace_back();
  for (const auto& [label, value] : labels) metric.label.push_back({label, value});
  return metric;
}

}  // namespace

void LatencyHistogram::Observe(std::chrono::steady_clock::duration duration) {
  const double seconds = std::chrono::duration<double>(duration).count();
  const size_t bucket = std::ranges::find_if(kBounds, [&](double bound) { return seconds <= bound; }) - kBounds.begin();
  counts_[bucket].fetch_add(1, std::memory_order_relaxed);
  nanoseconds_.fetch_add(std::chrono::nanoseconds(duration).count(), std::memory_order_relaxed);
}

void MetricSink::Counter(const std::string& name, const std::string& help, double value, const Labels& labels) {
  NewMetric(families_, "segue_" + name, help, MetricType::Counter, labels).counter.value = value;
}

void MetricSink::Gauge(const std::string& name, const std::string& help, double value, const Labels& labels) {
  NewMetric(families_, "segue_" + name, help, MetricType::Gauge, labels).gauge.value = value;
}

void MetricSink::Histogram(const std::string& name, const std::string& help, const LatencyHistogram& histogram,
                           const Labels& labels) {
  auto& out = NewMetric(families_, "segue_" + name, help, MetricType::Histogram, labels).histogram;
  const auto& bounds = LatencyHistogram::kBounds;
  for (size_t i = 0; i <= bounds.size(); ++i) {
    out.sample_count += histogram.counts_[i];
    out.bucket.push_back({out.sample_count, i < bounds.size() ? bounds[i] : std::numeric_limits<double>::infinity()});
  }
  out.sample_sum = static_cast<double>(histogram.nanoseconds_) / 1e9;
}

void Metrics::Add(std::function<void(MetricSink&)> collect) {
  const std::lock_guard lock(mutex_);
  collectors_.push_back(std::move(collect));
}

std::string Metrics::Scrape() const {
  std::vector<prometheus::MetricFamily> families;
  double total_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  NewMetric(families, "process_resident_memory_bytes", "Resident memory.", MetricType::Gauge).gauge.value =
      resident_pages * getpagesize();
  NewMetric(families, "process_cpu_seconds_total", "User and system CPU time.", MetricType::Counter).counter.value =
      static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  MetricSink sink(families);
  const std::lock_guard lock(mutex_);
  for (const auto& collect : collectors_) collect(sink);
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace segue
