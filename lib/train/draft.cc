#include "train/draft.h"

#include <algorithm>

#include "train/explanations.h"
#include "train/lineage.h"
#include "train/names.h"
#include "train/notices.h"
#include "train/profiles.h"

namespace segue {

v1::Model Draft(const v1::Candidate& candidate, const Exam& exam, const Exam::Marks& marks, const v1::Model* before,
                const TrainOptions& options, uint64_t seed, SegmentId& last_id) {
  const Snapshot& snapshot = exam.snapshot();
  const auto label_everyone = [&](const v1::Model& model) {
    return LabelNow(*Segmenter::FromProto(model.segmenter()), snapshot);
  };
  v1::Model model;
  *model.mutable_segmenter() = candidate.segmenter();
  *model.mutable_score() = marks.score;
  model.set_algorithm(candidate.segmenter().algorithm());
  model.set_fitted_at_ms(candidate.fitted_at_ms());
  for (uint32_t cluster = 0; cluster < candidate.segmenter().clusters(); ++cluster) model.add_segments();

  const v1::Model& old = before != nullptr ? *before : v1::Model::default_instance();
  const Labels labels = marks.now.size() == snapshot.rows.size() ? marks.now : label_everyone(model);
  const Contingency flows = Flows(old, before != nullptr ? label_everyone(old) : Labels(), model, labels);
  CarryIds(old, flows, model, last_id);
  if (options.describe) {
    ProfileSegments(snapshot, labels, marks.before, model);
    SetNotices(exam, marks, seed, model);
    *model.mutable_explanation() = ExplainModel(model, snapshot, labels, options.explanation, seed);
  } else {
    for (int cluster = 0; cluster < model.segments_size(); ++cluster) {
      const auto size = static_cast<double>(std::ranges::count(labels, cluster));
      model.mutable_segments(cluster)->set_share(size / static_cast<double>(labels.size()));
    }
  }
  NameSegments(model);
  RecordLineage(old, flows, model);
  return model;
}

}  // namespace segue
