"""The scikit-learn half of the file benchmark's peers. Each form turns a table of features into segments.

`table` maps feature names to arrays. `sample_orders(n)` gives, for the orders of one customer in n, the customer, the age
in days, the net amount and the amount before refunds. Sample sizes are Segue's defaults.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, stats
from sklearn import cluster, decomposition, ensemble, linear_model, metrics

SAMPLE, JUDGED, EXAMPLES, FITTED, SEPARATED, WATCHED, EXPLAINED = 10_000, 10_000, 16_000, 2048, 2000, 1000, 1500
RFM = ["recency_days", "frequency", "monetary"]
FEATURES = [*RFM, "tenure_days", "avg_spending", "freq_30d", "freq_90d", "spend_30d", "spend_90d", "refund_rate"]
DRIFTING = [FEATURES.index(name) for name in ("recency_days", "avg_spending", "freq_30d", "spend_30d", "refund_rate")]


def logs(table, names):
    return np.log1p(np.maximum(np.nan_to_num(np.column_stack([table[name] for name in names]).astype(float)), 0))


def standardiser(like):
    mean, deviation = like.mean(0), like.std(0) + 1e-9
    return lambda points: (points - mean) / deviation


def windows(table, sample_orders):
    """The sample's FEATURES at each 30-day window's close, from running totals. Those yet to buy have no frequency."""
    customer, age, net, spend = sample_orders(len(table["frequency"]) // SAMPLE + 1)
    by_time = np.argsort(-age)
    ids, customer = np.unique(customer[by_time], return_inverse=True)
    customer = np.random.default_rng(1).permutation(len(ids))[customer]
    age, net, spend = age[by_time], net[by_time], spend[by_time]
    last, first, totals, recent, start = np.zeros(len(ids)), np.zeros(len(ids)), 0, [], 0
    for close in np.arange(age[0] - 30, 0, -30):
        now = slice(start, start := np.searchsorted(-age, -close))
        who, bought = customer[now], spend[now] > 0
        last[who[bought]] = age[now][bought]
        np.maximum.at(first, who, age[now])
        recent = [np.array([np.bincount(who, part, len(ids)) for part in (bought, spend[now], net[now])]), *recent[:2]]
        totals, month, quarter = totals + recent[0], recent[0], sum(recent)
        orders, spent, kept = totals
        values = [last - close, orders, kept, first - close, spent / np.maximum(orders, 1)]
        values += [month[0], quarter[0], month[1], quarter[1], 1 - kept / np.maximum(spent, 1e-9)]
        yield dict(zip(FEATURES, values, strict=True))


def silhouette(points, labels):
    labels = labels[:SEPARATED]
    return metrics.silhouette_score(points[:SEPARATED], labels) if len(set(labels)) > 1 else -1


def best_minibatch(points, choices=range(3, 9)):
    models = [cluster.MiniBatchKMeans(k, random_state=1).fit(points) for k in choices]
    if len(models) == 1:
        return models[0]
    return max(models, key=lambda model: silhouette(points, model.predict(points[:SEPARATED])))


def one_fit(table, _):
    """Clusters recency, frequency and monetary value once, at the end."""
    rfm = logs(table, RFM)
    sample = np.random.default_rng(1).permutation(rfm)[:SAMPLE]
    scale = standardiser(sample)
    return best_minibatch(scale(sample)).predict(scale(rfm))


def by_silhouette(table, sample_orders):
    """Refits that clustering at each window, and keeps it if its silhouette on the next is higher."""
    incumbent = candidate = None
    for window in windows(table, sample_orders):
        rfm = logs(window, RFM)[window["frequency"] > 0]
        if candidate:
            marks = [silhouette(at(rfm), model.predict(at(rfm[:SEPARATED]))) for model, at in (incumbent, candidate)]
            incumbent = candidate if marks[1] > marks[0] else incumbent
        scale = standardiser(rfm)
        candidate = best_minibatch(scale(rfm), [incumbent[0].n_clusters] if incumbent else range(3, 9)), scale
        incumbent = incumbent or candidate
    return incumbent[0].predict(incumbent[1](logs(table, RFM)))


@dataclass
class Model:
    place: object
    kmeans: cluster.KMeans

    def label(self, customers):
        return self.kmeans.predict(self.place(customers))


def placing(customers, examples):
    """A customer's coordinates: recency, frequency and monetary value, and a two-part forecast of their spend."""
    shape = standardiser(customers[:FITTED, :3])
    if not examples:
        return lambda rows: shape(rows[:, :3])
    share = EXAMPLES // len(examples)
    before, spend = (np.concatenate([example[part][:share] for example in examples]) for part in (0, 1))
    scale = standardiser(before)
    chance = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-3).fit(scale(before), spend > 0)
    size = linear_model.Ridge().fit(scale(before)[spend > 0], spend[spend > 0])

    def forecast(rows):
        return chance.predict_proba(scale(rows))[:, 1] * size.predict(scale(rows))

    spread = standardiser(forecast(customers[:FITTED]))
    return lambda rows: np.column_stack([shape(rows[:, :3]), 3 * spread(forecast(rows))])


def fit_candidates(customers, examples, incumbent):
    """A fresh start and a warm one."""
    place = placing(customers, examples)
    points = place(customers[:FITTED])
    fits = [cluster.KMeans(8, n_init=1, max_iter=32, random_state=1)]
    if incumbent:
        labels = incumbent.label(customers[:FITTED])
        means = [points[labels == label].mean(0) for label in np.unique(labels)]
        fits.append(cluster.KMeans(len(means), init=np.array(means), n_init=1, max_iter=32))
    return [Model(place, fit.fit(points)) for fit in fits]


def gate(contenders, customers, before, spend):
    """The one with the most foresight and separation on a window that it has not seen, less what it would move."""
    space = standardiser(customers[:SEPARATED, :3])(customers[:SEPARATED, :3])
    labels = [model.label(customers[: JUDGED // 2]) for model in contenders]

    def reward(model, now):
        earlier = model.label(before)
        means = np.bincount(earlier, spend) / np.maximum(np.bincount(earlier), 1)
        flows = metrics.cluster.contingency_matrix(labels[0], now)
        moved = 1 - flows[optimize.linear_sum_assignment(flows, maximize=True)].sum() / len(now)
        return np.log1p(means[earlier].var() / spend.var() / 0.05) + 0.24 * silhouette(space, now) - 0.1 * moved

    return contenders[np.argmax(list(map(reward, contenders, labels)))]


def describe(customers, labels):
    profiles = [np.quantile(customers[labels == label], [0.25, 0.5, 0.75], axis=0) for label in np.unique(labels)]
    rows, labels = customers[:EXPLAINED], labels[:EXPLAINED]
    forest = ensemble.RandomForestClassifier(20, random_state=1).fit(rows, labels)
    return profiles, forest.feature_importances_, decomposition.PCA(2).fit_transform(rows)


def same_work(table, sample_orders):
    """Segue's steps at each window: drift, the gate, a forecast and new candidates. Only the last model is described."""
    incumbent, candidates, examples, drift, earlier = None, [], [], [], None
    for window in windows(table, sample_orders):
        everyone, present = logs(window, FEATURES), window["frequency"] > 0
        customers = everyone[present]
        if incumbent:
            before, spend = earlier[0][earlier[1]], np.log1p(window["spend_30d"][earlier[1]])
            examples = [(before, spend), *examples[:11]]
            pairs = [(before[:WATCHED, column], customers[:WATCHED, column]) for column in DRIFTING]
            drift.append([(stats.ks_2samp(*two, method="asymp"), stats.wasserstein_distance(*two)) for two in pairs])
            incumbent = gate([incumbent, *candidates], customers, before[:JUDGED], spend[:JUDGED])
        candidates, earlier = fit_candidates(customers, examples, incumbent), (everyone, present)
        incumbent = incumbent or candidates.pop()
    describe(customers, incumbent.label(customers))
    return incumbent.label(logs(table, FEATURES))


FORMS = {"same work": same_work, "silhouette gate": by_silhouette, "one fit": one_fit}
