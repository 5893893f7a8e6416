"""The clusterers against scikit-learn: step for step where both are deterministic, else by objective."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn import cluster, datasets, metrics
from tools.datasets import event_file, needs_public_data
from tools.native import Native

learn = Native("learn")
seeds = pytest.mark.parametrize("seed", range(5))


def blobs(seed, rows=1500):
    points, _ = datasets.make_blobs(rows, 2 + 3 * seed, centers=6, center_box=(-3, 3), random_state=seed)
    return points.astype(np.float32).astype(float)


def scatter(points, labels):
    return sum(((points[labels == label] - points[labels == label].mean(0)) ** 2).sum() for label in np.unique(labels))


@cache
def customers(name):
    """Standardised log recency, frequency and spend."""
    events = pd.read_csv(event_file(name), parse_dates=["time"]).query("kind == 'purchase'")
    groups = events.assign(amount=events.quantity * events.unit_price).groupby("customer_id")
    recency = (events.time.max() - groups.time.max()).dt.days
    points = np.log1p(np.column_stack([recency, groups.order_id.nunique(), groups.amount.sum()]))
    return ((points - points.mean(0)) / points.std(0)).astype(np.float32).astype(float)


@seeds
def test_weighted_lloyd_reaches_the_same_centres(seed):
    points = blobs(seed)
    weights = np.random.default_rng(seed).integers(1, 5, len(points))
    peer = cluster.KMeans(5, init=points[:5], tol=0).fit(points, sample_weight=weights)
    fit = learn.kmeans(points=points, centres=points[:5], weights=weights, tolerance=0)
    assert fit.centres == pytest.approx(peer.cluster_centers_, abs=1e-5)
    assert fit.inertia == pytest.approx(peer.inertia_, rel=1e-5)


@seeds
def test_partial_fits_follow_the_same_path(seed):
    points = blobs(seed)
    peer = cluster.MiniBatchKMeans(4, init=points[:4], reassignment_ratio=0)
    centres, counts = points[:4], np.zeros(4)
    for batch in np.split(points, 5):
        fit = learn.minibatch(points=batch, centres=centres, counts=counts)
        centres, counts = fit.centres, fit.sizes
        assert centres == pytest.approx(peer.partial_fit(batch).cluster_centers_, abs=1e-5)


@seeds
def test_birch_builds_the_same_subclusters_and_labels(seed):
    points, threshold = blobs(seed), 0.3 + 0.4 * seed
    peer = cluster.Birch(threshold=threshold, n_clusters=5).fit(points)
    fit = learn.birch(points=points, threshold=threshold, k=5)
    assert len(fit.subclusters) > 50
    assert np.sort(fit.subclusters, axis=0) == pytest.approx(np.sort(peer.subcluster_centers_, axis=0), abs=1e-5)
    assert metrics.adjusted_rand_score(fit.labels, peer.labels_) == 1


@seeds
def test_ward_weights_count_as_repeats(seed):
    points = blobs(seed, 300)
    weights = np.random.default_rng(seed).integers(1, 6, len(points))
    expected = cluster.AgglomerativeClustering(7).fit_predict(points.repeat(weights, axis=0))
    labels = learn.ward(points=points, weights=weights, k=7).labels
    assert metrics.adjusted_rand_score(labels.repeat(weights), expected) == 1


@needs_public_data
@pytest.mark.parametrize("name", ["retail", "olist", "ta-feng", "instacart"])
class TestObjectiveOnPublicData:
    @pytest.mark.parametrize("k", [3, 5, 8])
    @pytest.mark.parametrize("ours, peer", [("kmeans", cluster.KMeans), ("minibatch", cluster.MiniBatchKMeans)])
    def test_mean_inertia(self, name, k, ours, peer):
        points = customers(name)
        expected = np.mean([peer(k, random_state=seed).fit(points).inertia_ for seed in range(5)])
        inertia = np.mean([getattr(learn, ours)(points=points, k=k, seed=seed).inertia for seed in range(5)])
        print(f"{name} {ours} k={k}: {inertia / expected:.4f}")
        assert inertia <= 1.01 * expected

    def test_birch_scatter(self, name):
        points = customers(name)
        expected = scatter(points, cluster.Birch(n_clusters=5).fit_predict(points))
        ratio = scatter(points, learn.birch(points=points, k=5).labels) / expected
        print(f"{name} birch: {ratio:.4f}")
        assert ratio <= 1.01
