#pragma once

#include <string>

#include "log/log.h"

namespace segue {

// The names of one deployment's topics and groups. docs/architecture.md says what each holds.
class Topics {
 public:
  explicit Topics(std::string prefix) : prefix_(std::move(prefix)) {}

  std::string Named(const std::string& name) const { return prefix_ + "." + name; }

  Partition deployment() const { return {Named("deployment")}; }
  Partition ingest() const { return {Named("ingest")}; }
  Partition progress() const { return {Named("progress")}; }
  Partition clock() const { return {Named("clock")}; }
  Partition routed(int shard = 0) const { return {Named("routed"), shard}; }
  Partition ledgers(int shard = 0) const { return {Named("ledgers"), shard}; }
  Partition snapshots() const { return {Named("snapshots")}; }
  Partition models() const { return {Named("models")}; }
  Partition rejects() const { return {Named("rejects")}; }
  Partition changes() const { return {Named("changes")}; }
  Partition segments(int shard = 0) const { return {Named("segments"), shard}; }

 private:
  std::string prefix_;
};

}  // namespace segue
