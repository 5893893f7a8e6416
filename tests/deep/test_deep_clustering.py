"""Spectral clustering against SciPy and scikit-learn, and Hybrid-RL on planted groups."""

import numpy as np
import pytest
from scipy import linalg
from sklearn import cluster, datasets, metrics, neighbors
from tools.deep import model_of, planted_groups
from tools.native import Native

deep = Native("deep")
shapes = pytest.mark.parametrize("shape", ["rings", "moons", "spirals"])


def blobs(seed, rows, spread):
    return datasets.make_blobs(rows, 6, centers=4, cluster_std=spread, random_state=seed)[0].astype(np.float32)


@pytest.mark.parametrize("spread", [0.5, 2.5, 20], ids=["apart", "touching", "one cloud"])
def test_graph_and_eigenvectors(spread):
    points = blobs(1, 400, spread)
    ours = deep.graph(points=points, count=7)
    assert np.array_equal(ours.neighbours, neighbors.NearestNeighbors(n_neighbors=10).fit(points).kneighbors(points)[1])

    links = neighbors.kneighbors_graph(points, 9).toarray()
    links += links.T
    degrees = np.diag(links.sum(1))
    leading = linalg.eigh(links, degrees, eigvals_only=True)[:-8:-1]
    np.testing.assert_allclose(ours.vectors.T @ degrees @ ours.vectors, np.eye(7), atol=1e-4)
    np.testing.assert_allclose(ours.vectors.T @ links @ ours.vectors, np.diag(leading), atol=1e-4)


@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
@pytest.mark.parametrize("seed", range(4))
def test_spectral_agrees_with_scikit_learn(seed):
    points = blobs(seed, 900, 4)
    theirs = cluster.SpectralClustering(4, affinity="nearest_neighbors", random_state=0).fit_predict(points)
    assert metrics.adjusted_rand_score(theirs, deep.spectral(points=points, k=4).labels) > 0.97


def test_spectral_labels_the_points_left_out_of_its_graph():
    points, groups = planted_groups("rings", 0, rows=20_000)
    assert metrics.adjusted_rand_score(groups, deep.spectral(points=points, k=3, max_points=1500).labels) > 0.99


@shapes
def test_hybrid_recovers_curved_groups_for_new_points_and_k_means_does_not(shape):
    points, groups = planted_groups(shape, 11, rows=2000)
    seen, new = points[:1500], points[1500:]
    ours = deep.assign(points=new, **model_of(deep.hybrid(points=seen))).labels
    theirs = cluster.KMeans(3, n_init=10, random_state=0).fit(seen).predict(new)
    assert metrics.adjusted_rand_score(groups[1500:], ours) > 0.95
    assert metrics.adjusted_rand_score(groups[1500:], theirs) < 0.6


def test_strips_of_a_grid_are_not_taken_for_groups():
    rng = np.random.default_rng(0)
    points = np.c_[rng.integers(0, 25, 1000) / 7 - 1.7, rng.normal(0, 0.01, (1000, 2))]
    searched = deep.hybrid(points=points, episodes=40)
    assert np.array_equal(searched.episodes, deep.hybrid(points=points, episodes=40, gap_bonus=0).episodes)
    for model in (searched, deep.configured(points=points, k=10, spectral=1)):
        sizes = np.bincount(deep.assign(points=points, **model_of(model)).labels.astype(int))
        assert np.count_nonzero(sizes) >= 3


def test_the_reward_is_the_papers():
    points = blobs(0, 600, 6)
    points = (points - points.mean(0)) / points.std(0)
    trial = deep.configured(points=points, k=4, latent=7, refine_epochs=0)
    result = deep.assign(points=points, **model_of(trial))
    scores = [
        score(result.latent, result.labels)
        for score in (metrics.silhouette_score, metrics.calinski_harabasz_score, metrics.davies_bouldin_score)
    ]
    assert trial.reward == pytest.approx(scores[0] + scores[1] / 600 - scores[2], abs=0.005)
