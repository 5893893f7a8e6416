#include "train/catalog.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>

#include "train/lineage.h"
#include "train/names.h"

namespace segue {
namespace {

constexpr size_t kMaxNameBytes = 100;

void Rename(v1::Segment& segment, const std::string& name) {
  segment.set_name(name);
  segment.set_named_by_operator(!name.empty());
  segment.clear_traits();
}

}  // namespace

const v1::Model* Catalog::Find(uint64_t version) const {
  const auto found = std::ranges::find(models_, version, &v1::Model::version);
  return found == models_.end() ? nullptr : &*found;
}

const v1::Model& Catalog::Deploy(v1::Model model, v1::Model::Cause cause, Timestamp as_of) {
  model.set_version(models_.empty() ? 1 : models_.back().version() + 1);
  model.set_effective_at_ms(as_of);
  model.set_cause(cause);
  if (model.segmenter_version() == 0) model.set_segmenter_version(model.version());
  if (cause == v1::Model::CAUSE_RENAME || cause == v1::Model::CAUSE_REFRESH) {
    Contingency unmoved(model.segments_size(), model.segments_size());
    for (size_t segment = 0; segment < unmoved.rows(); ++segment) unmoved(segment, segment) = 1;
    RecordLineage(models_.back(), unmoved, model);
  }
  return models_.emplace_back(std::move(model));
}

absl::StatusOr<v1::Model> Catalog::Renamed(SegmentId id, const std::string& requested) const {
  const std::string name(absl::StripAsciiWhitespace(requested));
  if (name.size() > kMaxNameBytes || std::ranges::any_of(name, absl::ascii_iscntrl)) {
    return absl::InvalidArgumentError(fmt::format("a name must be one line of at most {} bytes", kMaxNameBytes));
  }
  v1::Model model = models_.back();
  const auto segment = std::ranges::find(*model.mutable_segments(), id, &v1::Segment::id);
  if (segment == model.mutable_segments()->end()) {
    return absl::NotFoundError(fmt::format("model {} has no segment {}", model.version(), id));
  }
  for (const v1::Segment& other : model.segments()) {
    if (other.id() != id && absl::EqualsIgnoreCase(other.name(), name)) {
      return absl::AlreadyExistsError(fmt::format("segment {} already has that name: choose another", other.id()));
    }
  }
  Rename(*segment, name);
  if (name.empty()) NameSegments(model);
  return model;
}

absl::StatusOr<v1::Model> Catalog::RolledBack(uint64_t version) const {
  const v1::Model& latest = models_.back();
  const v1::Model* target = Find(version);
  if (version == 0) {
    for (const v1::Model& model : models_) {
      if (model.segmenter_version() < latest.segmenter_version()) target = &model;
    }
    if (target == nullptr) return absl::FailedPreconditionError("there is no earlier segmentation to roll back to");
  }
  if (target == nullptr) {
    return absl::NotFoundError(fmt::format("there is no model {}: the latest is {}", version, latest.version()));
  }
  if (target->segmenter_version() == latest.segmenter_version()) {
    return absl::FailedPreconditionError(fmt::format(
        "model {} assigns customers as the one in force does: to change a name, rename the segment", version));
  }
  v1::Model model = *target;
  ApplyOperatorNames(model);
  const auto start = std::ranges::find(models_, model.version(), &v1::Model::version);
  RecordLineage(latest, FlowsBack({start, models_.end()}), model);
  return model;
}

void Catalog::ApplyOperatorNames(v1::Model& model) const {
  for (v1::Segment& segment : *model.mutable_segments()) {
    for (auto later = models_.rbegin(); later != models_.rend(); ++later) {
      const auto same = std::ranges::find(later->segments(), segment.id(), &v1::Segment::id);
      if (same == later->segments().end()) continue;
      if (same->named_by_operator() || segment.named_by_operator()) {
        Rename(segment, same->named_by_operator() ? same->name() : "");
      }
      break;
    }
  }
  NameSegments(model);
}

}  // namespace segue
