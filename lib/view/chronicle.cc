#include "view/chronicle.h"

#include <algorithm>

#include "base/status.h"

namespace segue {
namespace {

template <typename Proto>
absl::StatusOr<Proto> Parse(const std::string& bytes) {
  Proto proto;
  if (!proto.ParseFromString(bytes)) return absl::DataLossError("a damaged " + std::string(proto.GetTypeName()));
  return proto;
}

}  // namespace

absl::Status Chronicle::Read(const Partition& from, const Record& record) {
  if (record.offset < next_offset_) return absl::OkStatus();
  next_offset_ = record.offset + 1;
  ASSIGN_OR_RETURN(const wire::Stored stored, ReadStored(from, record));
  if (stored.has_model()) {
    ASSIGN_OR_RETURN(v1::Model proto, Parse<v1::Model>(stored.model()));
    ASSIGN_OR_RETURN(auto model, Model::FromProto(std::move(proto)));
    if (current() && model->version() <= current()->version()) return absl::DataLossError("a model is out of order");
    models.push_back(std::move(model));
  } else if (stored.has_verdict()) {
    ASSIGN_OR_RETURN(v1::Verdict verdict, Parse<v1::Verdict>(stored.verdict()));
    verdicts.push_back(std::move(verdict));
  } else if (stored.has_audit()) {
    ASSIGN_OR_RETURN(v1::AuditEntry entry, Parse<v1::AuditEntry>(stored.audit()));
    audit.push_back(std::move(entry));
  } else if (stored.has_manager()) {
    manager = stored.manager();
  }
  return absl::OkStatus();
}

std::shared_ptr<const Model> Chronicle::WithVersion(uint64_t version) const {
  const auto found = std::ranges::find(models, version, &Model::version);
  return found == models.end() ? nullptr : *found;
}

std::shared_ptr<const Model> Chronicle::InForceAt(Timestamp time) const {
  const auto found =
      std::find_if(models.rbegin(), models.rend(), [&](const auto& m) { return m->proto().effective_at_ms() <= time; });
  return found == models.rend() ? nullptr : *found;
}

}  // namespace segue
