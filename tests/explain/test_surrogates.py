"""The forest and PCA against scikit-learn."""

import numpy as np
import pytest
from sklearn import cluster, decomposition, ensemble
from tools.native import Native

explain = Native("explain")
seeds = pytest.mark.parametrize("seed", range(3))


def customers(seed):
    """Columns of unequal weight, some skewed, some with few values, and one constant."""
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=(2500, 9)) * np.geomspace(3, 0.3, 9)
    points = np.c_[np.exp(hidden[:, ::2]), hidden[:, 1::2].round(), np.zeros(2500)]
    return points, cluster.KMeans(3 + 2 * seed, random_state=0).fit_predict(hidden)


@seeds
def test_forest_importances_and_accuracy(seed):
    points, labels = customers(seed)
    theirs = ensemble.RandomForestClassifier(random_state=0).fit(points[:1500], labels[:1500])
    ours = explain.forest(points=points[:1500], labels=labels[:1500], trees=100, held_out=points[1500:])
    np.testing.assert_allclose(ours.importances, theirs.feature_importances_, atol=0.015)
    assert ours.importances[-1] == 0
    assert np.mean(ours.predicted == labels[1500:]) > theirs.score(points[1500:], labels[1500:]) - 0.015


@seeds
def test_pca(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(300, 4 + 6 * seed)) @ rng.normal(size=(4 + 6 * seed,) * 2) + 50
    theirs = decomposition.PCA(3).fit(points)
    ours = explain.pca(points=points, axes=3)
    np.testing.assert_allclose(ours.axes, theirs.components_, atol=1e-4)
    np.testing.assert_allclose(ours.variance_shares, theirs.explained_variance_ratio_, atol=1e-5)
    np.testing.assert_allclose(ours.coordinates, theirs.transform(points), atol=1e-3)
