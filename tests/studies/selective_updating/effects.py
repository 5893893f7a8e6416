"""The paper's section 5.1: tracks are the unit of comparison, and seeds the unit of resampling."""

from itertools import product

import numpy as np


def track_means(verdicts, column="score"):
    """A row for each seed and scenario, a column for each policy. Undefined scores are left out."""
    scored = verdicts[verdicts.scored]
    return scored.groupby(["seed", "scenario", "policy"])[column].mean().unstack()


def seed_effects(verdicts, baseline, column="score"):
    """For each seed, reward less the baseline, averaged over matched scenarios."""
    means = track_means(verdicts, column)
    return (means["reward"] - means[baseline]).groupby("seed").mean()


def bootstrap_interval(effects):
    """The 95% percentile interval of the mean, over every ordered resample."""
    effects = [effect for effect in effects if not np.isnan(effect)] or [np.nan]
    return tuple(np.percentile(np.mean(list(product(effects, repeat=len(effects))), axis=1), [2.5, 97.5]))
