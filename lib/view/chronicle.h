#pragma once

#include <absl/status/status.h>

#include <memory>
#include <vector>

#include "model/model.h"
#include "segue/v1/model.pb.h"
#include "store/stored.h"

namespace segue {

// What the manager has decided so far, read from the models topic. Each list is oldest first.
struct Chronicle {
  std::vector<std::shared_ptr<const Model>> models;
  std::vector<v1::Verdict> verdicts;
  std::vector<v1::AuditEntry> audit;
  wire::ManagerState manager;

  // A record that cannot be used is an error, and changes nothing. Reading a record again changes nothing either.
  absl::Status Read(const Partition& from, const Record& record);

  // Null for an unknown version.
  std::shared_ptr<const Model> WithVersion(uint64_t version) const;
  // Null before the first model.
  std::shared_ptr<const Model> InForceAt(Timestamp time) const;
  std::shared_ptr<const Model> current() const { return models.empty() ? nullptr : models.back(); }

 private:
  int64_t next_offset_ = 0;
};

}  // namespace segue
