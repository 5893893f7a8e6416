"""The Hybrid-RL paper's experiments on online-retail, salon and clinic, as Markdown. See docs/hybrid-rl.md."""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import cluster, metrics, mixture, neighbors
from studies.hybrid_rl_data import DATA_SETS, moments, scaler
from tools.datasets import event_file
from tools.deep import model_of, planted_groups
from tools.native import Native
from tools.paths import DATA
from tools.services import segue

deep, numeric = Native("deep"), Native("numeric")
warnings.filterwarnings("ignore", module="sklearn")
HYBRID = "Hybrid-RL"
TOGETHER = ["latent silhouette", "input silhouette", "foresight"]


def show(title, table):
    table = table.reset_index()
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    print(f"\n### {title}\n")
    for row in rows:
        cells = (("" if np.isnan(cell) else f"{round(cell, 3):g}") if isinstance(cell, float) else cell for cell in row)
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def silhouette(points, labels):
    return numeric.silhouette(points=points, labels=labels).mean


def scores(points, outcome, labels, latent=None):
    """Davies-Bouldin and Calinski-Harabasz are in the space that the method clusters in, as in the paper."""
    indices = numeric.indices(points=points if latent is None else latent, labels=labels)
    k = len(set(labels))
    within = np.sum((outcome - pd.Series(outcome).groupby(labels).transform("mean")) ** 2) / (len(outcome) - k)
    return {
        "k": k,
        "latent silhouette": np.nan if latent is None else silhouette(latent, labels),
        "input silhouette": silhouette(points, labels),
        "foresight": 1 - within / outcome.var(ddof=1),
        "Davies-Bouldin": indices.davies_bouldin,
        "Calinski-Harabasz": round(indices.calinski_harabasz, 0),
    }


def deep_scores(model, points, outcome):
    placed = deep.assign(points=points, **model_of(model))
    return scores(points, outcome, placed.labels, placed.latent)


def best(episodes):
    return episodes[episodes[:, 3].argmax()]


class Run:
    """One seed on one data set. The seed also draws the customers."""

    def __init__(self, times, seed, customers):
        self.seed = seed
        self.samples = [m.features.sample(min(customers, len(m.features)), random_state=seed) for m in times]
        self.scale = scaler(self.samples[0])
        self.points = [self.scale(sample) for sample in self.samples]
        outcomes = [m.outcome[sample.index].to_numpy() for m, sample in zip(times, self.samples, strict=True)]
        self.w1, self.w2 = (self.points[0], outcomes[0]), (self.points[-1], outcomes[-1])
        self.training = {"points": self.points[0], "seed": seed}
        self.searched = deep.hybrid(**self.training, compare=1)

    def updated(self, model):
        for points in self.points[1:]:
            model = deep.fine_tune(points=points, seed=self.seed, **model_of(model))
        return model

    def baselines(self):
        yield HYBRID, deep_scores(self.updated(self.searched), *self.w2)
        yield "paper's reward", deep_scores(self.updated(deep.hybrid(**self.training, gap_bonus=0)), *self.w2)
        for loss in ("dec", "idec"):
            yield loss.upper(), deep_scores(deep.fit(**self.training, k=5, latent=10, loss=loss), *self.w2)
        seeded = {"random_state": self.seed}
        for name, method in {
            "k-means": cluster.KMeans(5, n_init=10, **seeded),
            "k-means, Hybrid-RL's k": cluster.KMeans(len(self.searched.centres), n_init=10, **seeded),
            "MiniBatchKMeans": cluster.MiniBatchKMeans(5, **seeded),
            "agglomerative": cluster.AgglomerativeClustering(5),
            "BIRCH": cluster.Birch(n_clusters=5),
            "GMM": mixture.GaussianMixture(5, **seeded),
            "spectral": cluster.SpectralClustering(5, affinity="nearest_neighbors", eigen_solver="lobpcg", **seeded),
        }.items():
            labels = method.fit_predict(self.w1[0])
            rule = method if hasattr(method, "predict") else neighbors.KNeighborsClassifier(1).fit(self.w1[0], labels)
            yield name, scores(*self.w2, rule.predict(self.w2[0]).astype(int))

    def ablations(self):
        plain, refined = deep.configured(**self.training, refine_epochs=0), deep.configured(**self.training)
        for name, first, last in [
            ("AE + k-means", plain, plain),
            ("AE + incremental", refined, self.updated(refined)),
            ("AE + RL", self.searched, self.searched),
            (HYBRID, self.searched, self.updated(self.searched)),
        ]:
            later = deep_scores(last, *self.w2)
            earlier = deep_scores(first, *self.w1)
            yield name, {f"W1 {key}": earlier[key] for key in TOGETHER} | {key: later[key] for key in TOGETHER}

    def search(self):
        for name, episodes in [("Q-network", self.searched.episodes), ("random", self.searched.random_episodes)]:
            k, latent, spectral, reward = best(episodes)
            trials = len(np.unique(episodes[:, :3], axis=0))
            yield (
                name,
                {"best reward": reward, "distinct trials": trials, "k": k, "latent": latent, "spectral": spectral},
            )

    def sensitivity(self):
        for k, latent in [(3, 5), (5, 5), (7, 5), (3, 10), (3, 20)]:
            result = deep_scores(self.updated(deep.configured(**self.training, k=k, latent=latent)), *self.w2)
            yield f"K = {k}, latent {latent}", {key: result[key] for key in TOGETHER}

    def drift(self):
        """Noise of 0.03 standard deviations, and one feature (5% of them) shifted by 5% of its mean. No retraining."""
        rng, shifted = np.random.default_rng(self.seed), self.samples[-1].astype(float)
        feature = rng.choice(shifted.columns[shifted.std() > 0])
        shifted[feature] += rng.choice([-0.05, 0.05]) * shifted[feature].mean()
        drifted = self.scale(shifted) + rng.normal(0, 0.03, self.w2[0].shape)
        for name, points in [("before", self.w2[0]), ("after", drifted)]:
            result = deep_scores(self.searched, points, self.w2[1])
            yield name, {key: result[key] for key in TOGETHER}


def summary(results, reference=None, tested=()):
    """Means over seeds. Each `tested` score gets Wilcoxon's p against `reference`, with Bonferroni's correction."""
    table = results.groupby(level="method", sort=False).mean()
    for score in tested:
        by_seed = results[score].unstack("method").dropna(axis=1)
        others = by_seed.columns.drop(reference)
        for other in others:
            gaps = by_seed[reference] - by_seed[other]
            table.loc[other, f"p, {score}"] = min(1, stats.wilcoxon(gaps).pvalue * len(others)) if gaps.any() else 1
    return table


def paper_experiments(name, seeds, customers):
    times = list(moments(DATA_SETS[name]()))
    runs = [Run(times, seed, customers) for seed in seeds]

    def results(experiment):
        rows = [{"seed": run.seed, "method": method, **row} for run in runs for method, row in experiment(run)]
        return pd.DataFrame(rows).set_index(["seed", "method"])

    rows, cols = runs[0].points[0].shape
    print(f"\n## {name}: {rows:,} of {len(times[0].features):,} customers, {cols} features")
    baselines, search = results(Run.baselines), results(Run.search)
    show("Baselines on W2", summary(baselines, HYBRID, TOGETHER[1:]))
    print()
    for score in TOGETHER[1:]:
        by_seed = baselines[score].unstack("method")
        friedman, rival = stats.friedmanchisquare(*by_seed.to_numpy().T), "k-means, Hybrid-RL's k"
        paired = stats.ttest_rel(by_seed[HYBRID], by_seed[rival])
        print(
            f"- {score}: Friedman's chi-squared {friedman.statistic:.1f} (p = {friedman.pvalue:.1g}); "
            f"paired t against {rival} {paired.statistic:.1f} (p = {paired.pvalue:.1g})"
        )
    show("Search", summary(search, "Q-network", ["best reward"]))
    lead = search["best reward"].unstack("method").eval("`Q-network` - random")
    print(f"\nThe Q-network wins {sum(lead > 0)}, ties {sum(lead == 0)} and loses {sum(lead < 0)}.")
    show("Ablations, on W1 and W2", summary(results(Run.ablations), HYBRID, TOGETHER))
    show("Sensitivity", summary(results(Run.sensitivity)))
    show("Synthetic drift", summary(results(Run.drift)))


def synthetic(seeds):
    planted, noise = [], []
    for seed in seeds:
        for shape in ("rings", "moons", "spirals"):
            points, groups = planted_groups(shape, seed)
            seen, new = points[:1200], points[1200:]
            found = {"k-means": cluster.KMeans(3, n_init=10, random_state=seed).fit(seen).predict(new)}
            for name, options in [("paper's reward", {"gap_bonus": 0}), (HYBRID, {})]:
                found[name] = deep.assign(points=new, **model_of(deep.hybrid(points=seen, seed=seed, **options))).labels
            agreement = {name: metrics.adjusted_rand_score(groups[1200:], labels) for name, labels in found.items()}
            planted.append({"shape": shape, **agreement})
        values = np.random.default_rng(seed).normal(size=(2000, 18))
        noise.append(deep_scores(deep.hybrid(points=values[:, 1:], seed=seed), values[:, 1:], values[:, 0]))
    print("\n## Generated points")
    show("Planted groups: ARI on new points", pd.DataFrame(planted).groupby("shape", sort=False).mean())
    show("Gaussian noise", pd.DataFrame(noise)[TOGETHER].mean().to_frame(HYBRID).T.rename_axis("method"))


def against_the_default():
    """Each algorithm's model in force, scored by the gate on the windows that it had not seen."""
    rows = []
    for name, window in [("retail", "30d"), ("ta-feng", "14d"), ("instacart", "30d")]:
        verdicts = {}
        for algorithm in ("auto", "hybrid-rl"):
            with tempfile.TemporaryDirectory() as out:
                settings = {"window": window, "model.algorithm": algorithm}
                segue("backtest", event_file(name), "--out", out, settings=settings)
                verdicts[algorithm] = pd.read_csv(Path(out, "verdicts.csv")).incumbent_foresight
        both = pd.DataFrame(verdicts).dropna()
        wins = f"{sum(both['hybrid-rl'] > both.auto)} of {len(both)}"
        rows.append({"data": name, **both.mean(), "windows that hybrid-rl wins": wins})
    print("\n## Backtests")
    show("Foresight", pd.DataFrame(rows).set_index("data"))


def main():
    parts = [*DATA_SETS, "generated", "backtests"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--customers", type=int, default=2000, help="the most that a seed samples")
    args = parser.parse_args()
    for part in args.only:
        if part == "generated":
            synthetic(range(args.seeds))
        elif not DATA.is_dir():
            print(f"Skipped {part}: the public data sets are not installed.")
        elif part == "backtests":
            against_the_default()
        else:
            paper_experiments(part, range(args.seeds), args.customers)


if __name__ == "__main__":
    main()
