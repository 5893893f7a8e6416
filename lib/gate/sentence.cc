#include "gate/sentence.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

namespace segue {
namespace {

std::string Silhouette(const v1::Score& score) {
  return score.has_silhouette() ? fmt::format("{:.3f}", score.silhouette()) : "undefined";
}

std::string Standing(const v1::Verdict& verdict) {
  const v1::Score& score = verdict.deployed();
  std::string text =
      fmt::format("{} segment{}, silhouette {}", score.segments(), score.segments() == 1 ? "" : "s", Silhouette(score));
  if (!verdict.outcome().empty()) {
    text += fmt::format(", explaining {:.1f}% of this window's {}", 100 * score.foresight(), verdict.outcome());
  }
  return text;
}

std::string Comparison(const v1::Verdict& verdict, const v1::Contender& best) {
  std::string text =
      fmt::format("the {} candidate ({}, {} segments) ", best.algorithm(), best.variant(), best.score().segments());
  if (!verdict.outcome().empty()) {
    text += fmt::format("explains {:.1f}% of this window's {} against {:.1f}%, ", 100 * best.score().foresight(),
                        verdict.outcome(), 100 * verdict.incumbent().foresight());
  }
  return text + fmt::format("has silhouette {} against {} and moves {:.1f}% of customers", Silhouette(best.score()),
                            Silhouette(verdict.incumbent()), 100 * best.med());
}

std::string Reason(const v1::Verdict& verdict, const v1::Contender& best) {
  const double gain = best.update_reward() - best.keep_reward();
  switch (verdict.ruling()) {
    case v1::RULING_NOT_WORTH_IT:
      return fmt::format("That is no gain (reward {:+.4f}).", gain);
    case v1::RULING_WITHIN_NOISE:
      return fmt::format("Its reward of {:+.4f} is within the margin of {:.4f}.", gain, best.margin());
    case v1::RULING_SEGMENT_TOO_SMALL:
      return fmt::format("Its smallest segment has only {:.2f}% of customers.", 100 * best.score().smallest_share());
    case v1::RULING_UNDEFINED_CANDIDATE:
      return "Its quality is undefined on this window.";
    case v1::RULING_NO_VALID_COMPARISON:
      return "Neither has a defined quality on this window.";
    case v1::RULING_PINNED:
      return "It passed, but the model is pinned.";
    case v1::RULING_AWAITING_APPROVAL:
      return "It passed, and awaits approval.";
    default:
      break;
  }
  if (verdict.policy() != "reward" && verdict.policy() != "quality-only") {
    return fmt::format("The {} policy holds no contest.", verdict.policy());
  }
  if (!best.has_update_reward()) return "The old model's quality was undefined.";
  return fmt::format("Its reward of {:+.4f} clears the margin of {:.4f}.", gain, best.margin());
}

std::string Decision(const v1::Verdict& verdict) {
  if (verdict.ruling() == v1::RULING_TOO_FEW_CUSTOMERS) return "No customer could be scored in this window.";
  if (verdict.ruling() == v1::RULING_FIRST_MODEL) {
    return fmt::format("Deployed model {} with no contest, for {} customer{}: {}.", verdict.model_version(),
                       verdict.customers(), verdict.customers() == 1 ? "" : "s", Standing(verdict));
  }
  if (verdict.candidates().empty()) {
    return fmt::format("Kept model {} ({}): there was no candidate to judge.", verdict.incumbent_version(),
                       Standing(verdict));
  }
  const v1::Contender& best = verdict.candidates(0);
  const std::string action = verdict.accepted() ? fmt::format("Replaced model {} with model {}",
                                                              verdict.incumbent_version(), verdict.model_version())
                                                : fmt::format("Kept model {}", verdict.incumbent_version());
  return fmt::format("{}: {}. {}", action, Comparison(verdict, best), Reason(verdict, best));
}

}  // namespace

std::string VerdictSentence(const v1::Verdict& verdict) {
  std::string sentence = Decision(verdict);
  if (verdict.geometry_fallback()) sentence += " With no outcome signal, this rests on geometry alone.";
  std::vector<std::string> drifted;
  for (const v1::FeatureDrift& drift : verdict.drift()) {
    if (drift.alarm()) drifted.push_back(drift.feature());
  }
  if (!drifted.empty()) sentence += fmt::format(" Drift in {}.", fmt::join(drifted, ", "));
  return sentence;
}

}  // namespace segue
