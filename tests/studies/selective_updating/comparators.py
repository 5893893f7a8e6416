"""River's CluStream and DenStream on the disjoint windows. Each labels a window before it learns from it.

They are pure Python, so they run with one seed, on the first SAMPLE active customers of each window in hash order.
"""

import copy

import numpy as np
import pandas as pd
from river import cluster
from tools.native import Native

from .protocol import SCENARIOS
from .tracks import Track

SAMPLE = 500
SEED = 0
EPSILONS = (1.0, 0.7, 0.5, 0.3)


def learn(model, windows):
    for point in np.concatenate(windows).tolist():
        model.learn_one(dict(enumerate(point)))
    return model


def labels_of(model, points):
    if isinstance(model, cluster.CluStream):
        return [model.predict_one(dict(enumerate(point))) for point in points.tolist()]
    # DenStream clusters anew for every prediction, then takes the nearest centre: once a window is enough.
    model.predict_one(dict(enumerate(points[0])))
    centres = np.array([list(centre.values()) for centre in model.centers.values()] or [points[0]])
    return np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)


def silhouette(model, points):
    return Native("numeric").silhouette(points=points, labels=labels_of(model, points)).mean if len(points) else np.nan


def run(stream, sample, k):
    """Scores for batches 3 to 8. DenStream's radius is chosen by silhouette on the initial period."""
    schedule = stream.equal_times()
    settings = " ".join(Track("disjoint", "minibatch-kmeans", "static").settings())
    rows, initial_models = [], {}
    for scenario in SCENARIOS:
        arguments = stream.arguments(schedule, scenario, SEED)
        found = Native("selective_updating").points(**arguments, sample=sample, settings=settings)
        windows = [points[:SAMPLE] for points in vars(found).values()]
        initial, batches = windows[: schedule.initial], windows[schedule.initial :]
        if not initial_models:
            dense = [learn(cluster.DenStream(epsilon=e, n_samples_init=SAMPLE), initial) for e in EPSILONS]
            initial_models = {
                "CluStream": learn(cluster.CluStream(n_macro_clusters=k, seed=SEED), initial),
                "DenStream": max(dense, key=lambda model: np.nan_to_num(silhouette(model, initial[-1]), nan=-1)),
            }
        for name, model in copy.deepcopy(initial_models).items():
            for batch, points in enumerate(batches, start=1):
                if batch >= 3:
                    rows.append({"method": name, "scenario": scenario, "score": silhouette(model, points)})
                learn(model, [points])
    return pd.DataFrame(rows)
