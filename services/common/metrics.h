#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace prometheus {
struct MetricFamily;
}

namespace segue {

// Durations in fixed buckets. Observing takes no lock, unlike the Prometheus client's own histogram.
class LatencyHistogram {
 public:
  static constexpr std::array<double, 16> kBounds = {25e-6, 1e-4, 25e-5, 5e-4, 1e-3, 25e-4, 5e-3, 0.01,
                                                     0.025, 0.05, 0.1,   0.25, 0.5,  1,     5,    30};

  void Observe(std::chrono::steady_clock::duration duration);

 private:
  friend class MetricSink;

  std::array<std::atomic<uint64_t>, kBounds.size() + 1> counts_{};
  std::atomic<int64_t> nanoseconds_ = 0;
};

// Takes the values of one scrape. Every name gets the prefix "segue_". Label values must come from a bounded set.
class MetricSink {
 public:
  using Labels = std::vector<std::pair<std::string, std::string>>;

  explicit MetricSink(std::vector<prometheus::MetricFamily>& families) : families_(families) {}

  void Counter(const std::string& name, const std::string& help, double value, const Labels& labels = {});
  void Gauge(const std::string& name, const std::string& help, double value, const Labels& labels = {});
  void Histogram(const std::string& name, const std::string& help, const LatencyHistogram& histogram,
                 const Labels& labels = {});

 private:
  std::vector<prometheus::MetricFamily>& families_;
};

// Components keep their own counters and report them when scraped. Thread-safe.
class Metrics {
 public:
  // What `collect` refers to must stay alive while scrapes are served.
  void Add(std::function<void(MetricSink&)> collect);
  // In Prometheus' text format, with the process's own metrics.
  std::string Scrape() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::function<void(MetricSink&)>> collectors_;
};

}  // namespace segue
