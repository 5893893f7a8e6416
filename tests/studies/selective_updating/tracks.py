"""Runs the production trainer on every track: a form, algorithm and policy under one scenario and seed."""

from dataclasses import asdict, dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from tools.native import Native

from .protocol import BATCHES, SCENARIOS
from .recipes import PUBLISHED

ALGORITHMS = ("birch", "minibatch-kmeans")
POLICIES = ("static", "periodic", "quality-only", "reward", "incremental", "always")
# The paper leaves these open. They are spelled out so that a change of Segue's defaults does not change the study.
COMMON = (
    "model.describe=false model.history_windows=100 gate.silhouette_sample=2000 gate.drift_sample=1000 "
    "gate.migration_weight=0.1 gate.cost_weight=0.001"
)
FORMS = {
    "same-snapshot": "gate.form=same-snapshot",
    "cumulative": "gate.form=temporal",
    "disjoint": "gate.form=temporal model.window_local=true",
}
# Changes to the reward, one at a time.
WEIGHTS = {
    "same-snapshot": ("agreement_weight=0", "agreement_weight=0.02", "agreement_weight=0.3", "switch_cost=0.2"),
    "disjoint": ("migration_weight=0", "migration_weight=0.02", "migration_weight=0.3", "cost_weight=0.02"),
}
SEEDS = range(5)
SENSITIVITY_SEEDS = range(2)


@dataclass(frozen=True)
class Track:
    form: str
    algorithm: str
    policy: str
    weights: str = ""

    def settings(self):
        words = [COMMON, FORMS[self.form], f"model.algorithm={self.algorithm}", f"gate.policy={self.policy}"]
        if self.weights:
            words.append(f"gate.{self.weights}")
        if self.weights or self.policy != "reward":
            words.append("gate.drift_sample=0")  # drift is the same under every policy
        return words


def planned(forms, seed, variant):
    if variant != PUBLISHED:
        wanted = seed in SENSITIVITY_SEEDS and "same-snapshot" in forms
        return [Track("same-snapshot", *pair) for pair in product(ALGORITHMS, POLICIES[:4]) if wanted]
    tracks = [Track(*parts) for parts in product(forms, ALGORITHMS, POLICIES)]
    for form, algorithm in product(forms, ALGORITHMS):
        tracks += [Track(form, algorithm, "reward", w) for w in WEIGHTS.get(form, ()) if seed in SENSITIVITY_SEEDS]
    return tracks


def replay(stream, schedule, scenario, seed, sample, settings):
    """A row for each of `settings` and each batch, and the seconds spent on features."""
    arguments = stream.arguments(schedule, scenario, seed)
    tracks = "\n".join(" ".join(filter(None, [*words, f"seed={seed}"])) for words in settings)
    columns = vars(Native("selective_updating").replay(**arguments, sample=sample, tracks=tracks))
    seconds = columns.pop("seconds")
    return pd.DataFrame(columns).astype({"track": int, "batch": int}), seconds


def first_models(stream, schedule, form, seed, sample, variant):
    """By algorithm, the k and threshold that the trainer picks on the initial period."""
    initial = replace(schedule, cuts=schedule.cuts[: schedule.initial + 1])
    settings = [[*Track(form, algorithm, "static").settings(), variant.settings] for algorithm in ALGORITHMS]
    return replay(stream, initial, "natural", seed, sample, settings)[0].set_axis(ALGORITHMS).fillna({"threshold": 0})


def run_seed(stream, variant, sample, seed):
    """One seed's verdicts."""
    frames = []
    for schedule, forms in [
        (stream.equal_rows(), ["same-snapshot", "cumulative"]),
        (stream.equal_times(), ["disjoint"]),
    ]:
        tracks = planned(forms, seed, variant)
        if not tracks:
            continue
        # Every scenario and policy has the same initial period, so one search serves all.
        first = first_models(stream, schedule, forms[0], seed, sample, variant)
        choices = {
            row.Index: f"model.k={row.k:.0f} model.birch.threshold={row.threshold}" for row in first.itertuples()
        }
        settings = [[*track.settings(), choices[track.algorithm], variant.settings] for track in tracks]
        names = pd.DataFrame(map(asdict, tracks))
        for scenario in SCENARIOS if variant.drifts else ["natural"]:
            verdicts, seconds = replay(stream, schedule, scenario, seed, sample, settings)
            verdicts = names.join(verdicts.set_index("track")).reset_index(drop=True)
            seconds /= len(schedule.cuts) - 1
            frames.append(verdicts.assign(variant=variant.name, scenario=scenario, seed=seed, feature_seconds=seconds))
    return with_outcomes(pd.concat(frames, ignore_index=True)) if frames else pd.DataFrame()


def with_outcomes(verdicts):
    """Marks which decisions count, and which silhouette is a batch's result.

    The last batch is for evaluation only. In the temporal forms a model is scored before the window's own decision,
    from batch 3 on: that is the first that a candidate can serve without having been fitted or judged on it.
    """
    batch, same = verdicts.batch, verdicts.form == "same-snapshot"
    decided = same & ((batch < BATCHES) | (verdicts.policy == "incremental"))
    return verdicts.assign(
        eligible=batch.between(np.where(same, 1, 2), BATCHES - 1),
        scored=batch >= np.where(same, 1, 3),
        score=verdicts.deployed.where(decided, verdicts.incumbent),
        # A track's rows are consecutive, and hindsight comes with the next one.
        next_gain=(verdicts.hindsight_candidate - verdicts.hindsight_kept).shift(-1),
    )
