#include "train/trainer.h"

#include <fmt/format.h>

#include "base/status.h"
#include "gate/sentence.h"
#include "segue/v1/trainer.pb.h"
#include "train/catalog.h"
#include "train/cycle.h"

namespace segue {
namespace {

// `snapshot` must outlive the result.
std::shared_ptr<const Snapshot> Borrow(const Snapshot& snapshot) { return {std::shared_ptr<void>(), &snapshot}; }

}  // namespace

struct Trainer::State {
  uint64_t version() const { return catalog.current() == nullptr ? 0 : catalog.current()->version(); }

  void ExpirePin(Timestamp as_of) {
    if (memory.pin().until_ms() != 0 && memory.pin().until_ms() <= as_of) memory.clear_pin();
  }

  // Both return what happened, or why nothing did.
  absl::StatusOr<std::string> Refit(History history, const Snapshot& now, Step& step);
  absl::StatusOr<std::string> Apply(const v1::Command& command, Timestamp as_of, Step& step);

  void Audit(const v1::Command& command, Timestamp as_of, const absl::StatusOr<std::string>& result, Step& step) const {
    v1::AuditEntry& entry = step.audit.emplace_back();
    *entry.mutable_command() = command;
    entry.set_applied(result.ok());
    entry.set_message(result.ok() ? *result : std::string(result.status().message()));
    entry.set_as_of_ms(as_of);
    entry.set_model_version(version());
  }

  TrainOptions options;
  v1::TrainerState memory;
  Catalog catalog;
};

absl::StatusOr<std::string> Trainer::State::Refit(History history, const Snapshot& now, Step& step) {
  if (memory.has_pin()) return absl::FailedPreconditionError("the model is pinned: unpin it first");
  std::vector<std::shared_ptr<const Snapshot>> snapshots(history.begin(), history.end());
  snapshots.push_back(Borrow(now));
  TrainOptions afresh = options;
  afresh.deep.refit_windows = 1;
  if (now.rows.empty() || !Cycle(snapshots, afresh, memory, catalog, step).Refit()) {
    return absl::FailedPreconditionError("there are no customers to fit on yet");
  }
  return fmt::format("deployed model {}, which moves {:.1f}% of customers", version(),
                     100 * catalog.current()->moved_share());
}

absl::StatusOr<std::string> Trainer::State::Apply(const v1::Command& command, Timestamp as_of, Step& step) {
  if (catalog.current() == nullptr) return absl::FailedPreconditionError("there is no model yet");
  const auto deploy = [&](v1::Model model, v1::Model::Cause cause) {
    step.deployed.push_back(catalog.Deploy(std::move(model), cause, as_of));
    if (cause == v1::Model::CAUSE_RENAME) return;
    ForgetCandidates(memory);
    memory.set_starting_over(false);
  };
  switch (command.action_case()) {
    case v1::Command::kPin:
      if (const Timestamp until = command.pin().until_ms(); until != 0 && until <= as_of) {
        return absl::InvalidArgumentError("a pin must end after the stream's time, " + FormatTime(as_of));
      }
      *memory.mutable_pin() = command.pin();
      return fmt::format("pinned model {}", version());
    case v1::Command::kUnpin:
      if (!memory.has_pin()) return absl::FailedPreconditionError("the model is not pinned");
      memory.clear_pin();
      return fmt::format("unpinned model {}", version());
    case v1::Command::kRollBack: {
      ASSIGN_OR_RETURN(v1::Model model, catalog.RolledBack(command.roll_back().version()));
      const uint64_t restored = model.version();
      deploy(std::move(model), v1::Model::CAUSE_ROLL_BACK);
      return fmt::format("deployed the segments of model {} again, as model {}", restored, version());
    }
    case v1::Command::kRename: {
      ASSIGN_OR_RETURN(v1::Model model, catalog.Renamed(command.rename().segment_id(), command.rename().name()));
      deploy(std::move(model), v1::Model::CAUSE_RENAME);
      return fmt::format("renamed segment {} in model {}", command.rename().segment_id(), version());
    }
    case v1::Command::kApprove: {
      if (!memory.has_proposal()) return absl::FailedPreconditionError("no candidate awaits approval");
      if (memory.has_pin()) return absl::FailedPreconditionError("the model is pinned: unpin it first");
      v1::Model model = memory.proposal();
      catalog.ApplyOperatorNames(model);
      deploy(std::move(model), v1::Model::CAUSE_APPROVAL);
      return fmt::format("deployed the approved candidate as model {}", version());
    }
    case v1::Command::kReject:
      if (!memory.has_proposal()) return absl::FailedPreconditionError("no candidate awaits approval");
      memory.clear_proposal();
      return "discarded the candidate";
    case v1::Command::kRefit:
    case v1::Command::ACTION_NOT_SET:
      break;
  }
  return absl::InvalidArgumentError("the command names no action that can be applied here");
}

Trainer::Trainer(const TrainOptions& options) : state_(std::make_unique<State>(State{Resolved(options)})) {}
Trainer::~Trainer() = default;

Trainer::Step Trainer::CloseWindow(History history) {
  const Snapshot& snapshot = *history.back();
  state_->ExpirePin(snapshot.end);
  Step step;
  v1::Verdict verdict;
  verdict.set_as_of_ms(snapshot.end);
  verdict.set_policy(std::string(PolicyName(state_->options.gate.policy)));
  verdict.set_form(std::string(FormName(state_->options.gate.form)));
  verdict.set_incumbent_version(state_->version());
  verdict.set_ruling(v1::RULING_TOO_FEW_CUSTOMERS);
  if (!snapshot.rows.empty()) {
    Cycle(history, state_->options, state_->memory, state_->catalog, step, /*closing=*/true).CloseWindow(verdict);
  }
  verdict.set_model_version(state_->version());
  verdict.set_pinned(pinned());
  verdict.set_awaiting_approval(proposal() != nullptr);
  verdict.set_sentence(VerdictSentence(verdict));
  step.verdicts.push_back(std::move(verdict));
  return step;
}

Trainer::Step Trainer::Refit(History history, const Snapshot& now, const v1::Command& command) {
  Step step;
  state_->ExpirePin(now.end);
  state_->Audit(command, now.end, state_->Refit(history, now, step), step);
  return step;
}

Trainer::Step Trainer::Apply(const v1::Command& command, Timestamp as_of) {
  Step step;
  state_->ExpirePin(as_of);
  state_->Audit(command, as_of, state_->Apply(command, as_of, step), step);
  return step;
}

Trainer::Step Trainer::Refresh(const Snapshot& now) {
  Step step;
  if (state_->version() == 0 || now.rows.empty()) return step;
  const std::array snapshots = {Borrow(now)};
  Cycle(snapshots, state_->options, state_->memory, state_->catalog, step).Refresh();
  return step;
}

bool Trainer::StartOver() {
  if (pinned()) return false;
  ForgetCandidates(state_->memory);
  state_->memory.clear_first_costs();
  state_->memory.set_starting_over(true);
  return true;
}

bool Trainer::pinned() const { return state_->memory.has_pin(); }

const v1::Model* Trainer::proposal() const {
  return state_->memory.has_proposal() ? &state_->memory.proposal() : nullptr;
}

std::string Trainer::Save() const { return state_->memory.SerializeAsString(); }

absl::Status Trainer::Restore(const std::string& saved, std::vector<v1::Model> models) {
  v1::TrainerState memory;
  if (!memory.ParseFromString(saved)) return absl::DataLossError("the trainer's saved state is corrupt");
  for (const v1::Model& model : models) RETURN_IF_ERROR(Model::FromProto(model).status());
  for (const v1::Candidate& one : memory.candidates()) RETURN_IF_ERROR(Segmenter::FromProto(one.segmenter()).status());
  if (memory.loser().has_rejected()) RETURN_IF_ERROR(Segmenter::FromProto(memory.loser().rejected()).status());
  if (memory.has_proposal()) RETURN_IF_ERROR(Model::FromProto(memory.proposal()).status());
  state_->memory = std::move(memory);
  state_->catalog = Catalog(std::move(models));
  return absl::OkStatus();
}

}  // namespace segue
