"""Regret, lift coverage and the price of fairness, in shops simulated from the Hillstrom e-mail experiment."""

import argparse
from itertools import product

import numpy as np
from bandits_vowpal import play_vowpal, tune
from bandits_worlds import World, play_segue

# No policy was tuned on the thousand seeds from here on.
FIRST_SEED = 1000
TRAFFIC = {120: 12, 1200: 4}  # decisions a day, and the seeds that tuning can afford
# As printed by the part "tune".
VOWPAL_OPTIONS = {
    ("visit", 120): "--epsilon 0.04 --clip_p 1 --sgd --power_t 0 -l 0.005",
    ("visit", 1200): "--squarecb --gamma_scale 100 --clip_p 1 --sgd --power_t 0 -l 0.0015",
    ("spend", 120): "--squarecb --gamma_scale 100 --clip_p 1 --sgd --power_t 0 -l 0.0015",
    ("spend", 1200): "--squarecb --gamma_scale 100 --clip_p 1 --sgd --power_t 0 -l 0.0004",
}


def seeds(count):
    return range(FIRST_SEED, FIRST_SEED + count)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def mean_and_error(values):
    return f"{np.mean(values):,.0f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):,.0f}"


def compare(worlds, runs, vowpal_runs):
    header("outcome", "world", "a day", "uniform", "paper's", "Vowpal Wabbit", "default", "of paper's", "of VW's")
    ratios = []
    for world in worlds:
        uniform = play_segue(world, seeds(1), "policy=uniform").regret[0]
        paper = play_segue(world, seeds(runs), "policy=epsilon-greedy").regret
        ours = play_segue(world, seeds(runs)).regret
        options = VOWPAL_OPTIONS[world.outcome, world.per_day]
        vowpal = [play_vowpal(world, seed, options) for seed in seeds(vowpal_runs[world.per_day])]
        ratios.append([ours.mean() / np.mean(other) for other in (paper, vowpal)])
        name = world.course + (", other segments" if world.segments != "bought" else "")
        name += f", {world.delay}-day delay" if world.delay > 1 else ""
        regrets = map(mean_and_error, (paper, vowpal, ours))
        row(world.outcome, name, world.per_day, f"{uniform:,.0f}", *regrets, *(f"{r:.2f}" for r in ratios[-1]))
    row("geometric mean", *[""] * 6, *(f"{ratio:.2f}" for ratio in np.exp(np.log(ratios).mean(axis=0))))


def regret():
    cases = product(("visit", "spend"), ("steady", "changing"), TRAFFIC)
    compare([World(*case) for case in cases], 200, {120: 150, 1200: 32})


def stress():
    worlds = [World("visit", course, 120) for course in ("mixed", "mixed changing", "seasons", "riser")]
    worlds += [World(outcome, "changing", 120, segments="value") for outcome in ("visit", "spend")]
    compare([*worlds, World("visit", "changing", 120, delay=7)], 120, {120: 40})


def untuned():
    """Worlds that played no part in tuning the default."""
    worlds = [World(outcome, "steady", 120, segments="value") for outcome in ("visit", "spend")]
    worlds += [World("spend", course, 120) for course in ("mixed", "seasons", "riser")]
    worlds += [World("visit", course, 1200) for course in ("mixed", "riser")]
    compare([*worlds, World("spend", "steady", 120, delay=7)], 50, {120: 30, 1200: 8})


def paper():
    """The paper gives no learning rate, so this shows what the choice is worth."""
    header("learning rate", "visit, steady", "visit, changing", "spend, steady", "spend, changing")
    for rate in (0, 0.001, 0.01, 0.1):
        worlds = [World(*case, 360) for case in product(("visit", "spend"), ("steady", "changing"))]
        runs = [play_segue(world, range(30), "policy=epsilon-greedy", f"learning_rate={rate}") for world in worlds]
        row(rate or "1/n", *(mean_and_error(run.regret) for run in runs))


def coverage():
    header("outcome", "a day", "runs with an interval", "that cover zero")
    for outcome, per_day in [("visit", 30), ("spend", 120), ("spend", 600)]:
        runs = play_segue(World(outcome, "no effect", per_day), seeds(400), "holdout=0.1").dropna()
        row(outcome, per_day, len(runs), f"{np.mean(runs.lift.abs() <= runs.margin):.1%}")


def fairness():
    header("penalty", "inequality", "visits lost", "share of all visits")
    world = World("visit", "mixed", 360)
    shares, _, means, *_ = world.tables
    best = world.per_day * (means.max(axis=2) @ shares).sum()
    for penalty in (0, 0.02, 0.05, 0.1):
        runs = play_segue(world, seeds(8), f"fairness_penalty={penalty}")
        row(penalty, f"{runs.inequality.mean():.2f}", mean_and_error(runs.regret), f"{runs.regret.mean() / best:.1%}")


def tune_vowpal():
    for outcome, per_day in VOWPAL_OPTIONS:
        print(outcome, per_day, tune(outcome, per_day, range(TRAFFIC[per_day])), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (regret, stress, untuned, paper, coverage, fairness)} | {
        "tune": tune_vowpal
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="regret")
    parts[parser.parse_args().part]()
