#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/model.h"
#include "segue/v1/model.pb.h"

namespace segue {

// Every model deployed so far. Models are never edited: each change of what is served is a new one.
class Catalog {
 public:
  Catalog() = default;
  explicit Catalog(std::vector<v1::Model> models) : models_(std::move(models)) {}

  // Null if there is none. Valid until the next Deploy.
  const v1::Model* current() const { return models_.empty() ? nullptr : &models_.back(); }
  const v1::Model* Find(uint64_t version) const;

  // Puts `model` in force as the next version. It has its ids, names and lineage.
  const v1::Model& Deploy(v1::Model model, v1::Model::Cause cause, Timestamp as_of);

  // Drafts of the next model. Errors are for the operator who asked.
  absl::StatusOr<v1::Model> Renamed(SegmentId id, const std::string& name) const;
  // Zero is the latest version with another segmenter.
  absl::StatusOr<v1::Model> RolledBack(uint64_t version) const;
  // Brings an older draft up to date with the names that operators have given or withdrawn since.
  void ApplyOperatorNames(v1::Model& model) const;

 private:
  std::vector<v1::Model> models_;
};

}  // namespace segue
