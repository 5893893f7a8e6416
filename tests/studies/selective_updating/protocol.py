"""How a history is cut into an initial period and eight batches, and how drift is injected into them."""

import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

INITIAL_SHARE = 0.4
BATCHES = 8
# The paper's Table 3: the intensity in each batch.
SCENARIOS = {
    "natural": (0, 0, 0, 0, 0, 0, 0, 0),
    "abrupt": (0, 0, 1, 1, 1, 1, 1, 1),
    "gradual": (0, 0, 0.25, 0.5, 0.75, 1, 1, 1),
    "recurring": (0, 0, 1, 1, 0, 1, 1, 0),
    "local": (0, 0, 1, 1, 1, 1, 1, 1),
}


@dataclass(frozen=True)
class Schedule:
    cuts: np.ndarray  # milliseconds; a window includes its start and not its end
    initial: int  # how many windows make up the initial period


class Stream:
    """A recipe's order lines as arrays."""

    def __init__(self, lines):
        self.customer, ids = pd.factorize(lines.customer_id)
        self.order = pd.factorize(lines.order_id)[0]
        self.time = lines.time.to_numpy("datetime64[ms]").astype(np.int64)
        self.quantity, self.price = lines.quantity.to_numpy(float), lines.unit_price.to_numpy(float)
        self.local = np.array([zlib.crc32(str(name).encode()) % 5 == 0 for name in ids])[self.customer]

    def equal_rows(self):
        """The published protocol. Rows with one timestamp stay together, so no order is cut in two."""
        rows = np.linspace(INITIAL_SHARE, 1, BATCHES + 1)[:-1] * len(self.time)
        return Schedule(np.array([self.time[0], *self.time[rows.astype(int)], self.time[-1] + 1]), 1)

    def equal_times(self):
        """Section 4.4: the same stream in windows of one duration, and as many as fit within the initial period."""
        start = self.equal_rows().cuts[1]
        duration = (self.time[-1] - start) // BATCHES + 1
        initial = max(1, (start - self.time[0]) // duration)
        return Schedule(start + duration * np.arange(-initial, BATCHES + 1), initial)

    def amounts(self, schedule, scenario, seed):
        """Equations 3 to 5."""
        amounts = self.quantity * self.price
        bounds = np.searchsorted(self.time, schedule.cuts[schedule.initial :])
        for batch, intensity in enumerate(SCENARIOS[scenario], start=1):
            if intensity == 0:
                continue
            rows = np.arange(bounds[batch - 1], bounds[batch])
            rows = rows[self.local[rows]] if scenario == "local" else rows
            noise = np.random.default_rng(10_000 + seed + 100 * batch).standard_normal((2, len(rows))) * intensity
            quantity = np.maximum(1, self.quantity[rows] * (1 - 0.30 * intensity) + 0.60 * noise[0])
            price = np.maximum(0.01, self.price[rows] * (1 - 0.25 * intensity) + 0.20 * noise[1])
            amounts[rows] = quantity * price
        return amounts

    def arguments(self, schedule, scenario, seed):
        """For the bridge."""
        amounts = self.amounts(schedule, scenario, seed)
        return {"customer": self.customer, "time": self.time, "order": self.order, "amount": amounts, **vars(schedule)}
