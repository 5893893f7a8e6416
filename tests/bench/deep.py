"""Times deep clustering and the forest beside PyTorch and scikit-learn, each on one thread.

A row is printed only once the results agree: the same weights after 20 training steps, the same partition for
spectral clustering, and the same importances and held-out accuracy for the forest. PyTorch has fused Adam, and is
handed its batches and targets ready made; Segue's time includes making both.
"""

from bench.clustering import make_points, timed  # First, as it sets the peers' environment.

# isort: split
import ctypes
import re
import warnings
from pathlib import Path

import numpy as np
import torch
from sklearn import cluster, datasets, ensemble, metrics, neighbors
from tools.deep import TorchTwin, model_of
from tools.native import Native

deep, explain = Native("deep"), Native("explain")
torch.set_num_threads(1)
torch.set_flush_denormal(True)
warnings.simplefilter("ignore")


def fastest(call, repeats=3):
    return min((call() for _ in range(repeats)), key=lambda result: result.seconds)


def training(loss, latent, k, epochs=10):
    points = make_points(5120, 17)
    model = model_of(deep.fit(points=points[:1000], k=k, latent=latent, loss="idec", refine_epochs=0))
    targets = deep.sharpen(latent=deep.assign(points=points, **model).latent, centres=model["centres"]).targets
    batches = list(zip(torch.tensor(points).split(128), torch.tensor(targets).float().split(128), strict=True))

    twin = TorchTwin(model, loss, 3e-4)
    for _ in range(20):
        twin.step(*batches[0])
    ours = deep.steps(**model, points=points[:128], targets=targets[:128], loss=loss, steps=20, learning_rate=3e-4)
    gaps = np.abs(np.concatenate([ours.encoder, ours.decoder, ours.centres.ravel()]) - twin.parameters())
    # Adam magnifies rounding where a gradient is nearly zero, so a few weights may stray.
    gap = np.quantile(gaps, 0.999)
    assert gap < 3e-5, f"the weights differ by {gap}"

    peer_seconds, _ = min(timed(lambda: [twin.step(*batch) for batch in batches * epochs]) for _ in range(3))
    if loss == "reconstruction":
        seconds = fastest(lambda: deep.pretrain(points=points, latent=latent, epochs=epochs)).seconds
    else:
        seconds = fastest(lambda: deep.refine(points=points, loss=loss, epochs=epochs, **model)).seconds
    return f"400 steps of 128, latent {latent}, k = {k}", seconds, "PyTorch", peer_seconds, f"weights within {gap:.0e}"


def forest(rows, skewed):
    points = make_points(rows + 3000, 17, skewed)
    labels = cluster.KMeans(8, random_state=0).fit_predict(points).astype(int)
    ours = fastest(
        lambda: explain.forest(points=points[:rows], labels=labels[:rows], trees=100, held_out=points[rows:])
    )
    peer = ensemble.RandomForestClassifier(random_state=0)
    peer_seconds, _ = timed(lambda: peer.fit(points[:rows], labels[:rows]))
    accuracy, expected = np.mean(ours.predicted == labels[rows:]), peer.score(points[rows:], labels[rows:])
    assert accuracy > expected - 0.01
    np.testing.assert_allclose(ours.importances, peer.feature_importances_, atol=0.02)
    case = f"100 trees, {rows:,} x 17{', skewed' * skewed}"
    return case, ours.seconds, "scikit-learn", peer_seconds, f"accuracy {accuracy:.3f} and {expected:.3f}"


def spectral(rows, cols, k):
    points, _ = datasets.make_blobs(rows, cols, centers=k, cluster_std=0.9 * cols**0.5, random_state=cols)
    ours = fastest(lambda: deep.spectral(points=points, k=k, max_points=rows))

    def peer(search, solver):
        graph = neighbors.NearestNeighbors(n_neighbors=10, algorithm=search).fit(points).kneighbors_graph(points)
        return cluster.spectral_clustering((graph + graph.T) / 2, n_clusters=k, eigen_solver=solver, random_state=0)

    results = []
    for setup in [("brute", "lobpcg"), ("kd_tree", "lobpcg"), ("brute", "arpack"), ("kd_tree", "arpack")]:
        seconds, labels = timed(lambda setup=setup: peer(*setup))
        if (agreement := metrics.adjusted_rand_score(labels, ours.labels)) > 0.98:
            results.append((seconds, f"scikit-learn, {', '.join(setup)}", agreement))
    assert results, "the partitions differ"
    peer_seconds, name, agreement = min(results)
    return f"{rows:,} x {cols}, k = {k}", ours.seconds, name, peer_seconds, f"ARI {agreement:.3f}"


def with_peak_memory(work):
    """Also returns the most that the process grew by, in MB."""

    def kilobytes(field):
        return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = kilobytes("VmRSS")
    return work(), (kilobytes("VmHWM") - before) / 1000


def whole_jobs():
    points = make_points(15_500, 17, skewed=True)
    search = with_peak_memory(lambda: deep.hybrid(points=points[:5000]))
    model = model_of(search[0])
    yield "search and final fit, 5,000 customers", search, "10 s"
    yield (
        "update, 500 customers",
        with_peak_memory(lambda: deep.fine_tune(points=points[-500:], **model)),
        "0.1 s, 50 MB",
    )
    yield "assignment, 10,000 customers", with_peak_memory(lambda: deep.assign(points=points[:10_000], **model)), ""


COMPARISONS = [
    ("pretraining", training, 4, [("reconstruction", 10, 5)]),
    ("four-term loss", training, 4, [("hybrid", 5, 3), ("hybrid", 20, 10)]),
    ("forest", forest, 5, [(1200, False), (10_000, False), (10_000, True)]),
    ("spectral", spectral, 3, [(1000, 10, 4), (2000, 20, 8), (5000, 5, 3), (5000, 10, 5)]),
]


def main():
    print("| work | case | Segue, ms | peer | peer, ms | speed-up | target | result |\n" + "|---" * 8 + "|")
    for name, compare, target, cases in COMPARISONS:
        for arguments in cases:
            case, seconds, peer, peer_seconds, result = compare(*arguments)
            print(
                f"| {name} | {case} | {seconds * 1e3:.3g} | {peer} | {peer_seconds * 1e3:.4g} "
                f"| {peer_seconds / seconds:.1f}x | {target}x | {result} |",
                flush=True,
            )
    print("\n| Hybrid-RL | ms | extra memory, MB | aim |\n" + "|---" * 4 + "|")
    for name, (result, megabytes), aim in whole_jobs():
        print(f"| {name} | {result.seconds * 1e3:.4g} | {megabytes:.1f} | {aim} |")


if __name__ == "__main__":
    main()
