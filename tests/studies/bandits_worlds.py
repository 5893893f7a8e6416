"""Simulated shops built from Kevin Hillstrom's e-mail experiment, and the players that face them."""

import io
import subprocess
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from tools.paths import BUILD, DATA

DAYS = 180
ARMS = ["No E-Mail", "Mens E-Mail", "Womens E-Mail"]


@cache
def experiment(segments):
    rows = pd.read_csv(DATA / "hillstrom" / "experiment.csv.gz")
    keys = {
        "bought": ["mens", "womens", "newbie"],
        "value": [pd.qcut(rows.history, 3, labels=False), rows.recency > 5],
    }
    return rows.assign(cell=rows.groupby(keys[segments]).ngroup(), arm=rows.segment.map(ARMS.index))


@dataclass(frozen=True)
class World:
    """Each decision draws the outcome of a real customer of that segment who got that e-mail."""

    outcome: str  # visit or spend
    course: str
    per_day: int
    segments: str = "bought"
    delay: int = 1  # days until an outcome is learned

    @cached_property
    def tables(self):
        """Segment shares; response rates, mean outcomes and pools by day, segment and action; the pools of sizes."""
        rows = experiment(self.segments)
        groups = [group.to_numpy(float) for _, group in rows.groupby(["cell", "arm"])[self.outcome]]
        pools = [group[group != 0] for group in groups]
        pool_of = np.tile(np.arange(len(groups)).reshape(-1, len(ARMS)), (DAYS, 1, 1))
        scale = np.ones(pool_of.shape)
        later = slice(DAYS // 2, None)
        if self.course.startswith("mixed"):  # segments disagree about the best action, so pooling misleads
            for cell in range(pool_of.shape[1]):
                pool_of[:, cell] = np.roll(pool_of[:, cell], cell, axis=1)
        if self.course.endswith("changing"):  # every action takes on another's results
            pool_of[later] = np.roll(pool_of[later], 1, axis=2)
        elif self.course == "riser":  # the worst action becomes the best, with no sign in the others
            pool_of[later, :, 0] = pool_of[later, :, 1]
            scale[later, :, 0] = 1.3
        elif self.course == "seasons":  # all actions rise and fall together, by week and by quarter
            day = np.arange(DAYS)[:, None, None]
            scale *= (1 + 0.25 * np.sin(2 * np.pi * day / 90)) * np.where(day % 7 < 2, 1.2, 0.92)
        elif self.course == "no effect":
            pool_of[:] = pool_of[:, :, :1]
        rates = np.array([np.mean(group != 0) for group in groups])[pool_of] * scale
        means = rates * np.array([pool.mean() for pool in pools])[pool_of]
        return rows.cell.value_counts(normalize=True).sort_index().to_numpy(), rates, means, pool_of, pools

    @cached_property
    def text(self):
        *arrays, pools = self.tables
        lines = [f"{array.size} {' '.join(map(str, array.ravel()))}" for array in [*arrays, *pools]]
        return "\n".join([f"{DAYS} {self.per_day} {self.delay} {len(ARMS)}", *lines])


def play_segue(world, seeds, *settings):
    """One row for each seed, from the production code."""
    command = [BUILD / "bandits_simulator", str(seeds.start), str(len(seeds)), *settings]
    output = subprocess.run(command, input=world.text, stdout=subprocess.PIPE, text=True, check=True).stdout
    return pd.read_csv(io.StringIO(output), sep=" ", names=["regret", "inequality", "lift", "margin"])
