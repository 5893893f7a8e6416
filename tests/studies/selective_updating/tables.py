"""The report: the paper's Tables 5 to 10 beside the measured figures, and the analyses that it only proposes."""

import pandas as pd

from . import published
from .effects import bootstrap_interval, seed_effects, track_means
from .recipes import PUBLISHED
from .tracks import POLICIES, SENSITIVITY_SEEDS

CELL = ["data", "algorithm"]


def markdown(title, rows):
    table = pd.DataFrame(list(rows)).fillna("")
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def number(value, style=".3f"):
    return "-" if pd.isna(value) else format(value, style)


def rate(events):
    events = events.dropna()
    return f"{events.sum():.0f}/{len(events)}"


def with_interval(mean, interval):
    return "-" if pd.isna(mean) else f"{mean:+z.4f} [{interval[0]:+z.4f}, {interval[1]:+z.4f}]"


def effect(verdicts, baseline, column="score"):
    effects = seed_effects(verdicts, baseline, column)
    return with_interval(effects.mean(), bootstrap_interval(effects))


def cells(verdicts):
    """For each data set and algorithm: its key, the start of a row, and its verdicts."""
    for key, group in verdicts.groupby(CELL, sort=False):
        yield key, dict(zip(CELL, key, strict=True)), group


def of(verdicts, form, policy=None):
    return verdicts[(verdicts.form == form) & (policy is None or verdicts.policy == policy)]


def policy_means(verdicts):
    means = track_means(verdicts).mean()
    return {policy: number(means[policy]) for policy in POLICIES if policy in means}


def table_5(verdicts):
    for key, row, group in cells(verdicts):
        yield row | {"form": "published"} | {policy: f"{v:.4f}" for policy, v in published.silhouettes(key).items()}
        for form, tracks in group.groupby("form", sort=False):
            yield {"form": form} | policy_means(tracks)


def table_6(verdicts):
    baselines = POLICIES[:3]
    for key, row, group in cells(verdicts):
        yield row | {"form": "published"} | {b: f"{published.advantage(key, b):+.4f}" for b in baselines}
        for form, tracks in group.groupby("form", sort=False):
            yield {"form": form} | {b: number(seed_effects(tracks, b).mean(), "+z.4f") for b in baselines}


def paired_effects(verdicts, baseline):
    for key, row, group in cells(verdicts):
        same = of(group, "same-snapshot")
        yield row | {
            "published": with_interval(published.advantage(key, baseline), published.interval(key, baseline)),
            "same-snapshot": effect(same, baseline),
            "by seed": " ".join(number(value, "+z.4f") for value in seed_effects(same, baseline)),
            "disjoint": effect(of(group, "disjoint"), baseline),
        }


def table_10(verdicts):
    for (data, _), _, group in cells(verdicts[verdicts.algorithm == "birch"]):
        yield {"data": data, "form": "published"} | dict(
            zip(published.OPERATION_COLUMNS, published.OPERATIONS[data], strict=True)
        )
        for form in ("same-snapshot", "disjoint"):
            means, reward = policy_means(of(group, form)), of(group, form, "reward")
            decisions = reward[reward.eligible]
            updates = decisions[decisions.accepted == 1]
            values = (
                means["reward"],
                means["static"],
                number(updates.next_gain.mean(), "+z.3f"),
                rate(updates.next_gain.dropna() > 0),
                rate(decisions.accepted),
                number(updates.med.mean()),
                number(updates.ari.mean()),
                rate(reward[reward.batch > 0].drift_alarm),
                number(decisions[decisions.fitted > 0].fit_seconds.mean(), ".4f"),
            )
            yield {"form": form} | dict(zip(published.OPERATION_COLUMNS, values, strict=True))


def first_models(verdicts):
    def values(column):
        return ", ".join(f"{value:g}" for value in sorted(column.dropna().unique()))

    for _, row, group in cells(verdicts):
        for form in ("same-snapshot", "disjoint"):
            first, scored = of(group, form).query("batch == 0"), of(group, form).query("scored")
            yield row | {
                "form": form,
                "k": values(first.k),
                "threshold": values(first.threshold),
                "smallest segment": f"{first.smallest_share.mean():.1%}",
                "undefined scores": rate(scored.score.isna()),
            }


def events(verdicts):
    selective = verdicts[verdicts.eligible & verdicts.policy.isin(["quality-only", "reward"])]
    for _, row, group in cells(selective[selective.form != "cumulative"]):
        for (form, policy), decisions in group.groupby(["form", "policy"], sort=False):
            judged, updates = decisions[decisions.judged == 1], decisions[decisions.accepted == 1]
            yield row | {
                "form": form,
                "policy": policy,
                "judged": rate(decisions.judged),
                "accepted": rate(judged.accepted),
                "tracks updated": rate(decisions.groupby(["seed", "scenario"]).accepted.max()),
                "judged ARI, MED": f"{number(judged.ari.mean())}, {number(judged.med.mean())}",
                "accepted ARI, NMED": f"{number(updates.ari.mean())}, {number(updates.nmed.mean())}",
                "better next window": rate(updates.next_gain.dropna() > 0),
            }


def new_and_returning(verdicts):
    for _, row, group in cells(of(verdicts, "disjoint")):
        counts = of(group, "disjoint", "reward").query("scored")
        yield row | {
            **{kind: f"{counts[f'{kind}_customers'].mean():,.0f}" for kind in ("new", "returning", "inactive")},
            **{f"gain, {kind}": effect(group, "static", f"incumbent_{kind}") for kind in ("new", "returning")},
        }


def comparators(verdicts, river):
    for data, group in of(verdicts, "disjoint").query("seed == 0").groupby("data", sort=False):
        row = {"data": data}
        for method, scores in river[river.data == data].groupby("method"):
            mean = number(scores.groupby("scenario").score.mean().mean())
            row[method] = f"{mean} ({rate(scores.score.notna())} defined)"
        yield row | {f"{name}, reward": policy_means(tracks)["reward"] for name, tracks in group.groupby("algorithm")}


def reward_weights(verdicts):
    rewards = verdicts[
        (verdicts.policy == "reward") & verdicts.seed.isin(SENSITIVITY_SEEDS) & (verdicts.variant == PUBLISHED.name)
    ]
    for (form, weights), changed in rewards[rewards.weights != ""].groupby(["form", "weights"], sort=False):
        row = {"form": form, "setting": f"gate.{weights}"}
        for data, tracks in changed.groupby("data", sort=False):
            defaults = of(rewards, form).query("weights == ''")
            pairs = tracks.merge(defaults, on=[*CELL, "seed", "scenario", "batch"], suffixes=("", "_default"))
            decisions, scored = pairs[pairs.eligible], pairs[pairs.scored]
            gain = number((scored.score - scored.score_default).mean(), "+z.4f")
            row[data] = f"{rate(decisions.accepted != decisions.accepted_default)}, {gain}"
        yield row


def preprocessing(verdicts):
    tracks = of(verdicts, "same-snapshot").query("weights == ''")
    for _, row, group in cells(tracks[tracks.seed.isin(SENSITIVITY_SEEDS) & tracks.policy.isin(POLICIES[:4])]):
        for variant, prepared in group.groupby("variant", sort=False):
            yield row | {"preparation": variant} | policy_means(prepared)


def stages(verdicts):
    for _, row, group in cells(verdicts[(verdicts.batch > 0) & (verdicts.policy == "reward")]):
        seconds = {
            "features": group.feature_seconds,
            "fit, when one is made": group[group.fitted > 0].fit_seconds,
            "assign and judge": group.judge_seconds,
            "drift": group.drift_seconds,
            "scale, decide and record": group.close_seconds
            - group.fit_seconds
            - group.judge_seconds
            - group.drift_seconds,
            "whole batch": group.feature_seconds + group.close_seconds,
        }
        yield row | {stage: number(1000 * values.mean(), ".2f") for stage, values in seconds.items()}


def report(verdicts, river):
    main = verdicts[(verdicts.variant == PUBLISHED.name) & (verdicts.weights == "")]
    sections = {
        "Table 5: mean deployed silhouette": table_5(main),
        "Table 6: reward less each baseline": table_6(main),
        **{
            f"Table {place}: reward less {baseline}, with 95% intervals": paired_effects(main, baseline)
            for place, baseline in enumerate(published.BASELINES, start=7)
        },
        "Table 10: BIRCH under the reward policy": table_10(main),
        "First models": first_models(main),
        "Decisions, with their denominators": events(main),
        "Customers in a disjoint window, and reward less static among them": new_and_returning(main),
        "River's stream clusterers on the disjoint windows, seed 0": comparators(main, river),
        "Reward weights: decisions changed, and the change in silhouette": reward_weights(verdicts),
        "Preprocessing, same-snapshot": preprocessing(verdicts),
        "Milliseconds a batch under the reward policy, rejected candidates included": stages(main),
    }
    return "\n".join(markdown(title, rows) for title, rows in sections.items())
