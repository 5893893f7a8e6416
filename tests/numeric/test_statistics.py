"""The statistics against scikit-learn and SciPy, on generated cases."""

import numpy as np
import pytest
from scipy import optimize, spatial, stats
from sklearn import metrics
from tools.native import Native

numeric = Native("numeric")
seeds = pytest.mark.parametrize("seed", range(25))


def close(expected):
    return pytest.approx(expected, rel=1e-5, abs=1e-5)


def labelled_points(seed):
    """Uneven groups with gaps in their labels; every third case has many repeated points."""
    rng = np.random.default_rng(seed)
    rows, cols, groups = rng.integers(20, 60 if seed % 2 else 2500), rng.integers(1, 20), rng.integers(2, 12)
    labels = np.concatenate([[0, 1], rng.choice(groups, rows, p=rng.dirichlet(np.full(groups, 0.5)))])
    points = rng.normal(size=(len(labels), cols)) + rng.normal(size=(groups, cols))[labels] * rng.uniform(0, 3)
    return (points.round() if seed % 3 == 0 else points).astype(np.float32).astype(float), labels * 2


def two_samples(seed):
    rng = np.random.default_rng(seed)
    draw = [lambda n: rng.normal(rng.uniform(), 1, n), lambda n: rng.lognormal(3, 2, n), lambda n: rng.poisson(1, n)]
    return [draw[seed % 3](rng.integers(5, 2000)).astype(float) for _ in range(2)]


@seeds
def test_separation(seed):
    points, labels = labelled_points(seed)
    silhouette = numeric.silhouette(points=points, labels=labels)
    expected = metrics.silhouette_samples(points, labels)
    assert silhouette.values == close(expected)
    assert silhouette.mean == close(expected.mean())
    indices = numeric.indices(points=points, labels=labels)
    assert indices.calinski_harabasz == close(metrics.calinski_harabasz_score(points, labels))
    assert indices.davies_bouldin == close(metrics.davies_bouldin_score(points, labels))


@pytest.mark.parametrize("seed", range(12))
def test_a_silhouette_large_enough_to_prune_is_still_exact(seed):
    rng = np.random.default_rng(seed)
    clusters, cols = rng.integers(4, 9), [1, 3, 17][seed % 3]
    labels = rng.choice(clusters, 1400, p=rng.dirichlet(np.ones(clusters)))
    noise = rng.standard_t(2 if seed % 2 else 30, (1400, cols)) * rng.choice([0, 0.3, 2], (clusters, 1))[labels]
    points = (3 * rng.normal(size=(clusters, cols))[labels] + noise + 1e5 * (seed % 4 == 0)).astype(np.float32)
    distances = spatial.distance.squareform(spatial.distance.pdist(points.astype(float)))
    expected = metrics.silhouette_samples(distances, labels, metric="precomputed")
    np.testing.assert_allclose(numeric.silhouette(points=points, labels=labels).values, expected, atol=1e-5)


def test_a_sampled_silhouette_scores_the_same_rows_for_any_labels():
    points, labels = labelled_points(2)
    first = numeric.silhouette(points=points, labels=labels, sample_size=300, seed=7)
    rows = first.rows.astype(int)
    assert len(rows) == 300
    assert first.mean == close(metrics.silhouette_score(points[rows], labels[rows]))
    assert list(numeric.silhouette(points=points, labels=labels[::-1], sample_size=300, seed=7).rows) == list(rows)
    assert list(numeric.silhouette(points=points, labels=labels, sample_size=300, seed=8).rows) != list(rows)


@seeds
def test_agreement(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(1, 30 if seed % 2 else 200_000)
    before = rng.integers(rng.integers(1, 12), size=rows)
    after = np.where(
        rng.random(rows) < rng.random(), rng.permutation(12)[before], rng.integers(seed % 9 + 1, size=rows)
    )
    table = metrics.cluster.contingency_matrix(before, after)
    med = 1 - table[optimize.linear_sum_assignment(table, maximize=True)].sum() / rows
    agreement = numeric.agreement(before=before, after=after)
    assert agreement.ari == close(metrics.adjusted_rand_score(before, after))
    assert agreement.med == close(med)
    assert agreement.nmed == close(med / (1 - 1 / max(table.shape)) if table.size > 1 else 0)


@pytest.mark.parametrize("before, after", [([0, 0, 0], [1, 1, 1]), ([0, 1, 2], [2, 0, 1]), ([0, 0, 0], [0, 1, 2])])
def test_agreement_of_trivial_partitions(before, after):
    assert numeric.agreement(before=before, after=after).ari == metrics.adjusted_rand_score(before, after)


@seeds
def test_summaries(seed):
    values, share = np.sort(two_samples(seed)[0]), seed / 24
    summary = numeric.summary(sorted=values, share=share)
    assert (summary.mean, summary.deviation) == close((values.mean(), values.std()))
    assert (summary.skewness, summary.quantile) == close((stats.skew(values), np.quantile(values, share)))


def test_a_constant_has_no_spread_or_skew():
    summary = numeric.summary(sorted=[0.1] * 1000, share=0.5)
    assert (summary.deviation, summary.skewness) == (0, 0)


@seeds
def test_drift(seed):
    reference, current = two_samples(seed)
    edges = np.unique(np.quantile(reference, np.arange(1, 10) / 10))
    counts = [np.bincount(np.searchsorted(edges, x), minlength=len(edges) + 1) + 0.5 for x in (current, reference)]
    drift = numeric.drift(reference=reference, current=current)
    assert drift.ks == close(stats.ks_2samp(reference, current, method="asymp").statistic)
    assert drift.wasserstein == close(stats.wasserstein_distance(reference, current))
    assert drift.scaled_wasserstein == close(drift.wasserstein / np.concatenate([reference, current]).std())
    assert drift.kl == close(stats.entropy(*counts))


def test_alarms_go_by_effect_size():
    rng = np.random.default_rng(0)
    reference, trifle = rng.normal(size=200_000), rng.normal(0.03, size=200_000)
    assert stats.ks_2samp(reference, trifle).pvalue < 1e-6
    assert not numeric.drift(reference=reference, current=trifle).alarm
    assert numeric.drift(reference=reference[:500], current=trifle[:500] + 0.5).alarm
    noise = [numeric.drift(reference=rng.normal(size=30), current=rng.normal(size=30)).alarm for _ in range(300)]
    assert np.mean(noise) < 0.02
