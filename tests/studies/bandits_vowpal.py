"""Vowpal Wabbit as a player, and the search for its best options."""

import numpy as np
import vowpalwabbit
from bandits_worlds import ARMS, DAYS, World


def play_vowpal(world, seed, options):
    """The regret of one run. Like Segue, it sees the segment, and learns from each day's outcomes after the delay."""
    shares, rates, means, pool_of, pools = world.tables
    random = np.random.default_rng(seed)
    learner = vowpalwabbit.Workspace(f"--cb_explore_adf --quiet -b 12 -q sa --random_seed {seed} {options}")
    # Costs are scaled so that a typical response is -1, the range that its defaults are made for.
    unit = np.concatenate(pools).mean()

    def parse(segment, action=None, label=""):
        arms = [f"{label if arm == action else ''} |a a{arm}" for arm in range(len(ARMS))]
        return learner.parse([f"shared |s s{segment}", *arms])

    questions = [parse(segment) for segment in range(len(shares))]
    waiting, regret = [], 0.0
    for day in range(DAYS):
        if len(waiting) == world.delay:
            past_chances, decisions = waiting.pop(0)
            parsed = {}  # parsing costs far more than learning, so equal examples are parsed once
            for decision in decisions:
                if decision not in parsed:
                    segment, action, outcome = decision
                    parsed[decision] = parse(segment, action, f"0:{-outcome / unit}:{past_chances[segment, action]}")
                learner.learn_multi(parsed[decision])
            for example in parsed.values():
                learner.finish_example(example)
        chances = np.array([learner.predict(question) for question in questions])
        chances /= chances.sum(axis=1, keepdims=True)
        regret += world.per_day * shares @ (chances * (means[day].max(axis=1, keepdims=True) - means[day])).sum(axis=1)
        drawn = random.choice(chances.size, world.per_day, p=(shares[:, None] * chances).ravel())
        segments, actions = np.divmod(drawn, len(ARMS))
        outcomes = np.zeros(world.per_day)
        for i in np.flatnonzero(random.random(world.per_day) < rates[day, segments, actions]):
            outcomes[i] = random.choice(pools[pool_of[day, segments[i], actions[i]]])
        waiting.append((chances, list(zip(segments.tolist(), actions.tolist(), outcomes.tolist(), strict=True))))
    return regret


def candidates():
    """Its defaults, then explorers by step size. A constant step forgets, and --clip_p 1 drops the noisy weights."""
    yield from ["--epsilon 0.05", "--squarecb", "--cover 3", "--bag 5 --epsilon 0.02 --clip_p 1 -l 0.05"]
    for explorer in ["--epsilon 0.01", "--epsilon 0.04", "--bag 5 --epsilon 0.01", "--squarecb --gamma_scale 100"]:
        for step in [0.0001, 0.0004, 0.0015, 0.005]:
            yield f"{explorer} --clip_p 1 --sgd --power_t 0 -l {step}"


def tune(outcome, per_day, seeds):
    """The candidate with the least regret over a steady and a changing world, by successive halving."""
    worlds = [World(outcome, course, per_day) for course in ("steady", "changing")]
    regrets = dict.fromkeys(candidates(), 0.0)
    for rounds, seed in enumerate(seeds, 1):
        for options in regrets:
            regrets[options] += sum(play_vowpal(world, seed, options) for world in worlds)
        if rounds % (len(seeds) // 4) == 0:
            regrets = {options: regrets[options] for options in sorted(regrets, key=regrets.get)[: len(regrets) // 2]}
    return min(regrets, key=regrets.get)
