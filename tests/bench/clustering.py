"""Times the clusterers and the silhouette beside scikit-learn and faiss, each on one thread.

A row is printed only once the results agree: the same partition for BIRCH, the same score for the silhouette, and
for the k-means family a mean inertia within 1%. Each peer is tried in several set-ups, and the fastest that is
within 1% of Segue's inertia counts; if none is, the one that comes nearest does.
"""

import os

os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import time
from functools import partial

import faiss
import numpy as np
import sklearn
from sklearn import cluster, datasets, metrics
from tools.native import Native

learn, numeric = Native("learn"), Native("numeric")
sklearn.set_config(assume_finite=True, skip_parameter_validation=True)


def make_points(rows, cols, skewed=False):
    """Twelve overlapping groups, standardised. Skewed points have the long tails of amounts of money."""
    points, _ = datasets.make_blobs(rows, cols, centers=12, center_box=(-3, 3), random_state=rows + cols)
    points = np.exp(points / 2) if skewed else points
    return ((points - points.mean(0)) / points.std(0)).astype(np.float32)


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def seeds_for(points):
    """Small cases are quick and noisy, so they are repeated more."""
    return range(15 if len(points) <= 2000 else 3)


def over_seeds(points, fit):
    """The median seconds and mean inertia of `fit(seed)`, which returns both."""
    seconds, inertia = zip(*map(fit, seeds_for(points)), strict=True)
    return np.median(seconds), np.mean(inertia)


def faiss_inertia(points, k, seed, **options):
    model = faiss.Kmeans(
        points.shape[1], k, seed=seed, check_input_data_for_NaNs=False, use_faster_subsampling=True, **options
    )
    model.train(points)
    return model.index.search(points, 1)[0].sum(dtype=float)


def sklearn_inertia(estimator, points, k, seed, **options):
    return estimator(k, random_state=seed, **options).fit(points).inertia_


KMEANS_PEERS = {
    "faiss, 10 iterations": partial(faiss_inertia, niter=10),
    "faiss": faiss_inertia,
    "faiss, k-means++, 4 starts": partial(
        faiss_inertia, nredo=4, init_method=faiss.ClusteringInitMethod_KMEANS_PLUS_PLUS
    ),
    "faiss, 4 starts, 2,048 a cluster": partial(faiss_inertia, nredo=4, max_points_per_centroid=2048),
    "scikit-learn": partial(sklearn_inertia, cluster.KMeans),
}
MINIBATCH_PEERS = {"scikit-learn": partial(sklearn_inertia, cluster.MiniBatchKMeans)}


def by_inertia(function, peers, points, k):
    def ours(seed):
        fit = function(points=points, k=k, seed=seed)
        return fit.seconds, fit.inertia

    seconds, inertia = over_seeds(points, ours)
    results = []
    for name, peer in peers.items():
        peer(points[:2000], k, 0)
        peer_seconds, peer_inertia = over_seeds(points, lambda seed, peer=peer: timed(partial(peer, points, k, seed)))
        results.append((max(peer_inertia / inertia, 1.01), peer_seconds, name, inertia / peer_inertia))
    _, peer_seconds, name, ratio = min(results)
    assert ratio <= 1.01, f"Segue's inertia is {ratio:.3f} of that of {name}"
    return seconds, name, peer_seconds, f"inertia x{ratio:.3f}"


def birch(points, k):
    threshold = 0.5 if points.shape[1] < 10 else 2.5
    fits = [learn.birch(points=points, k=k, threshold=threshold, max_subclusters=10**6) for _ in seeds_for(points)]
    # In single precision scikit-learn's sums of squares lose digits, and it builds another tree.
    peer, exact = cluster.Birch(threshold=threshold, n_clusters=k), points.astype(float)
    peer.fit(exact[:500])
    peer_seconds, _ = timed(lambda: peer.fit(exact))
    agreement = metrics.adjusted_rand_score(fits[0].labels, peer.labels_)
    assert agreement > 0.99, f"the partitions differ: ARI {agreement:.3f}"
    return np.median([fit.seconds for fit in fits]), "scikit-learn", peer_seconds, f"ARI {agreement:.3f}"


def silhouette(points, k):
    labels = learn.kmeans(points=points, k=k).labels.astype(int)
    scores = [numeric.silhouette(points=points, labels=labels) for _ in seeds_for(points)]
    # Small chunks stay in the cache, which is faster than its default.
    with sklearn.config_context(working_memory=16):
        peer_seconds, expected = min(timed(lambda: metrics.silhouette_score(points, labels)) for _ in range(2))
    gap = abs(scores[0].mean - expected)
    assert gap < 1e-5, f"the scores differ by {gap}"
    return np.median([score.seconds for score in scores]), "scikit-learn", peer_seconds, f"within {gap:.0e}"


# For each: how to compare, the target speed-up, and the cases as (rows, columns, k, skewed).
SMALL, LARGE = [(2000, 3, 5, False), (2000, 17, 8, False)], [(100_000, 3, 5, False), (100_000, 17, 5, False)]
HARD = [(100_000, 3, 8, True), (1_000_000, 17, 8, False)]
WORK = {
    "k-means": (partial(by_inertia, learn.kmeans, KMEANS_PEERS), 2, SMALL + LARGE + HARD),
    "minibatch-kmeans": (partial(by_inertia, learn.minibatch, MINIBATCH_PEERS), 10, SMALL + LARGE + HARD[:1]),
    "birch": (birch, 20, SMALL + LARGE + HARD[:1]),
    "silhouette": (silhouette, 30, [(500, 3, 5, False), *SMALL, (10_000, 3, 5, False), (10_000, 17, 8, False)]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=WORK, nargs="+", default=list(WORK))
    print("| work | points | k | Segue, ms | peer | peer, ms | speed-up | target | result |\n" + "|---" * 9 + "|")
    for name in parser.parse_args().only:
        compare, target, cases = WORK[name]
        for rows, cols, k, skewed in cases:
            seconds, peer, peer_seconds, result = compare(make_points(rows, cols, skewed), k)
            print(
                f"| {name} | {rows:,} x {cols}{', skewed' * skewed} | {k} | {seconds * 1e3:.3g} | {peer} "
                f"| {peer_seconds * 1e3:.4g} | {peer_seconds / seconds:.1f}x | {target}x | {result} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
