#include "decisions/stored.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/status.h"

namespace segue::bandit {
namespace {

using Stored = wire::CampaignLearning;

constexpr size_t kPartBytes = kMaxRecordBytes - 1000;
constexpr int kTallyFields = 6;

absl::Status Damaged(const Partition& from, int64_t offset) {
  return absl::DataLossError(fmt::format("{} at offset {} is not a record that Segue wrote", from.topic, offset));
}

template <typename Proto>
absl::StatusOr<Proto> Parse(const Partition& from, const Record& record) {
  Proto proto;
  if (!proto.ParseFromArray(record.value.data(), static_cast<int>(record.value.size())) || proto.format() == 0) {
    return Damaged(from, record.offset);
  }
  if (proto.format() <= kDecisionsFormat) return proto;
  return absl::FailedPreconditionError(fmt::format("{} is in format {}, newer than this release's {}: upgrade Segue",
                                                   from.topic, proto.format(), kDecisionsFormat));
}

void Store(const GroupedMean& mean, Stored::Mean* out) {
  out->mutable_weights()->Add(mean.weights.begin(), mean.weights.end());
  out->mutable_sums()->Add(mean.sums.begin(), mean.sums.end());
  out->set_hits(mean.hits);
}

GroupedMean Load(const Stored::Mean& stored) {
  GroupedMean mean{.hits = stored.hits()};
  std::copy_n(stored.weights().begin(), std::min<int>(stored.weights_size(), GroupedMean::kGroups),
              mean.weights.begin());
  std::copy_n(stored.sums().begin(), std::min<int>(stored.sums_size(), GroupedMean::kGroups), mean.sums.begin());
  return mean;
}

void Store(SegmentId segment, const Comparison& comparison, Stored::Comparison* out) {
  out->set_segment_id(segment);
  Store(comparison.treated.outcome, out->mutable_treated_outcome());
  Store(comparison.treated.reward, out->mutable_treated_reward());
  Store(comparison.held_out.outcome, out->mutable_held_out_outcome());
  Store(comparison.held_out.reward, out->mutable_held_out_reward());
}

Comparison Load(const Stored::Comparison& stored) {
  return {{Load(stored.treated_outcome()), Load(stored.treated_reward())},
          {Load(stored.held_out_outcome()), Load(stored.held_out_reward())}};
}

void Store(const Evidence& evidence, Stored& out) {
  out.set_first(evidence.first);
  out.set_latest(evidence.latest);
  for (const Cell& cell : evidence.cells) {
    Stored::Cell& stored = *out.add_cells();
    stored.set_segment_id(cell.segment);
    stored.set_range(cell.range);
    stored.set_barred(cell.barred);
  }
  for (const Block& block : evidence.blocks) {
    Stored::Block& stored = *out.add_blocks();
    stored.set_start(block.start);
    stored.set_size(block.size);
    for (const Tally& t : block.tallies) {
      for (const double field : {t.count, t.hits, t.sum, t.squares, t.pull, t.pulled}) stored.add_tallies(field);
    }
  }
  for (const Handover& handover : evidence.handovers) {
    Stored::Handover& stored = *out.add_handovers();
    stored.set_model_version(handover.model_version);
    for (const Descent& descent : handover.descents) {
      Stored::Descent& stored_descent = *stored.add_descents();
      stored_descent.set_from(descent.from);
      stored_descent.set_to(descent.to);
      stored_descent.set_share(descent.share);
    }
  }
}

// Pairs each stored action that the campaign still has with its present position.
using Moves = std::vector<std::pair<int, size_t>>;

Evidence LoadEvidence(const Stored& stored, const Moves& moves, size_t actions) {
  Evidence evidence{.first = stored.first(), .latest = stored.latest()};
  std::vector<size_t> rows;  // cells that differed only in a removed action become one
  for (const Stored::Cell& stored_cell : stored.cells()) {
    Cell cell{stored_cell.segment_id(), stored_cell.range()};
    for (const auto& [from, to] : moves) cell.barred |= stored_cell.barred() & Only(from) ? Only(to) : 0;
    if (cell.barred == AllOf(actions)) cell.barred = 0;
    rows.push_back(std::ranges::find(evidence.cells, cell) - evidence.cells.begin());
    if (rows.back() == evidence.cells.size()) evidence.cells.push_back(cell);
  }
  for (const Stored::Block& block : stored.blocks()) {
    std::vector<Tally> tallies(evidence.cells.size() * actions);
    for (size_t cell = 0; cell < rows.size(); ++cell) {
      for (const auto& [from, to] : moves) {
        const double* t = block.tallies().data() + (cell * stored.actions_size() + from) * kTallyFields;
        tallies[rows[cell] * actions + to].Add({t[0], t[1], t[2], t[3], t[4], t[5]});
      }
    }
    evidence.blocks.push_back({block.start(), block.size(), std::move(tallies)});
  }
  for (const Stored::Handover& handover : stored.handovers()) {
    evidence.handovers.push_back({handover.model_version()});
    for (const Stored::Descent& descent : handover.descents()) {
      evidence.handovers.back().descents.push_back({descent.from(), descent.to(), descent.share()});
    }
  }
  return evidence;
}

bool IsWhole(const Stored& stored) {
  const auto whole_block = [&](const Stored::Block& block) {
    return block.tallies_size() == stored.cells_size() * stored.actions_size() * kTallyFields;
  };
  const auto whole_period = [&](const Stored::Period& period) {
    return std::ranges::all_of(period.segments(),
                               [&](const auto& s) { return s.by_action_size() == stored.actions_size(); });
  };
  return stored.actions_size() <= kMaxActions && stored.off_policy_size() == stored.actions_size() + 1 &&
         (stored.cells().empty() || !stored.blocks().empty()) && std::ranges::all_of(stored.blocks(), whole_block) &&
         std::ranges::all_of(stored.periods(), whole_period);
}

}  // namespace

absl::StatusOr<wire::DecisionRecord> ReadDecisionRecord(const Partition& from, const Record& record) {
  ASSIGN_OR_RETURN(wire::DecisionRecord parsed, Parse<wire::DecisionRecord>(from, record));
  const auto whole = [](const wire::DecisionEntry& entry) {
    return !entry.has_proposal() || entry.proposal().action() < entry.proposal().eligible_size();
  };
  if (parsed.entries_size() > kEntriesPerRecord || !std::ranges::all_of(parsed.entries(), whole)) {
    return Damaged(from, record.offset);
  }
  return parsed;
}

std::vector<Message> CheckpointMessages(const Partition& to, const wire::LearningCheckpoint& checkpoint) {
  const std::string bytes = checkpoint.SerializeAsString();
  wire::CheckpointPart part;
  part.set_format(kDecisionsFormat);
  part.set_count(bytes.size() / kPartBytes + 1);
  std::vector<Message> messages;
  for (uint32_t index = 0; index < part.count(); ++index) {
    part.set_index(index);
    part.set_data(bytes.substr(index * kPartBytes, kPartBytes));
    messages.push_back({to, "", part.SerializeAsString()});
  }
  return messages;
}

absl::StatusOr<std::optional<wire::LearningCheckpoint>> CheckpointReader::Read(const Batch& batch) {
  std::optional<std::string> complete;
  for (const Record& record : batch.records) {
    ASSIGN_OR_RETURN(const auto part, Parse<wire::CheckpointPart>(batch.partition, record));
    if (part.index() == 0) *this = {};
    if (part.index() != parts_) continue;  // the tail of one whose head was trimmed
    bytes_ += part.data();
    if (++parts_ == part.count()) complete = std::move(bytes_);
  }
  std::optional<wire::LearningCheckpoint> checkpoint;
  if (complete && !checkpoint.emplace().ParseFromString(*complete))
    return Damaged(batch.partition, batch.next_offset - 1);
  return checkpoint;
}

Stored StoreLearning(const Campaign& campaign, uint64_t edition, const Learning& learning) {
  Stored out;
  out.set_edition(edition);
  for (const Action& action : campaign.actions) out.add_actions(action.name);
  out.set_counted_through(learning.counted_through);
  out.set_closed_through(learning.closed_through);
  out.set_model_version(learning.model_version);
  out.set_decisions(learning.decisions);
  out.set_closed(learning.closed);
  out.set_left_out(learning.left_out);
  Store(learning.evidence, out);
  Store(kNoSegment, learning.overall, out.mutable_overall());
  for (const auto& [segment, comparison] : learning.segments) Store(segment, comparison, out.add_segments());
  for (const OffPolicy& target : learning.off_policy) {
    Stored::OffPolicy& stored = *out.add_off_policy();
    Store(target.self_normalised, stored.mutable_self_normalised());
    Store(target.doubly_robust, stored.mutable_doubly_robust());
  }
  for (const auto& [start, segments] : learning.periods) {
    Stored::Period& period = *out.add_periods();
    period.set_start(start);
    for (const auto& [segment, counts] : segments) {
      Stored::Counts& stored = *period.add_segments();
      stored.set_segment_id(segment);
      stored.mutable_by_action()->Add(counts.begin(), counts.end());
    }
  }
  return out;
}

absl::StatusOr<Learning> LoadLearning(const Campaign& campaign, uint64_t edition,
                                      const wire::LearningCheckpoint& checkpoint) {
  Learning learning(campaign);
  const auto found = std::ranges::find(checkpoint.campaigns(), edition, &Stored::edition);
  if (found == checkpoint.campaigns().end()) return learning;
  const Stored& stored = *found;
  if (!IsWhole(stored)) return absl::DataLossError("what was learned for campaign " + campaign.name + " is damaged");

  const size_t actions = campaign.actions.size();
  Moves moves;
  for (int from = 0; from < stored.actions_size(); ++from) {
    if (const auto to = campaign.ActionNamed(stored.actions(from))) moves.emplace_back(from, *to);
  }
  learning.counted_through = stored.counted_through();
  learning.closed_through = stored.closed_through();
  learning.model_version = stored.model_version();
  learning.decisions = stored.decisions();
  learning.closed = stored.closed();
  learning.left_out = stored.left_out();
  learning.evidence = LoadEvidence(stored, moves, actions);
  learning.overall = Load(stored.overall());
  for (const Stored::Comparison& segment : stored.segments()) learning.segments[segment.segment_id()] = Load(segment);
  for (const Stored::Period& period : stored.periods()) {
    for (const Stored::Counts& segment : period.segments()) {
      std::vector<int64_t>& counts = learning.periods[period.start()][segment.segment_id()];
      counts.resize(actions);
      for (const auto& [from, to] : moves) counts[to] = segment.by_action(from);
    }
  }
  moves.emplace_back(stored.actions_size(), actions);  // the last target is the action believed best
  for (const auto& [from, to] : moves) {
    learning.off_policy[to] = {Load(stored.off_policy(from).self_normalised()),
                               Load(stored.off_policy(from).doubly_robust())};
  }
  return learning;
}

}  // namespace segue::bandit
