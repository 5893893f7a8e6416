"""The scikit-learn half of the file benchmark's peers. Each form turns a table of features into segments.

`table` maps feature names to arrays. `sample_orders(n)` gives, for the orders of one customer in n, the customer,
the age in days, the net amount and the amount before refunds. Sample sizes are Segue's defaults.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, stats
from sklearn import cluster, decomposition, ensemble, linear_model, metrics

SAMPLE, JUDGED, EXAMPLES, FITTED = 10_000, 10_000, 8000, 2048
SEPARATED, RANKED, WATCHED, EXPLAINED = 2000, 1000, 1000, 1500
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


def behaviour(customers, count):
    return standardiser(customers[:count, :3])(customers[:count, :3])


def kmeans(points, start=8):
    options = {"n_clusters": start} if isinstance(start, int) else {"n_clusters": len(start), "init": np.array(start)}
    return cluster.KMeans(**options, n_init=1, max_iter=20, random_state=1).fit(points)


def separation_floor(space):
    return 0.69 * silhouette(space[:RANKED], kmeans(space).labels_[:RANKED])


def reward(labels, incumbent_labels, space, floor, earlier_labels, outcome):
    """Foresight and separation, less the share of customers who would move."""
    means = np.bincount(earlier_labels, outcome) / np.maximum(np.bincount(earlier_labels), 1)
    foresight = means[earlier_labels].var() / (outcome.var() + 1e-9)
    separation = silhouette(space, labels[: len(space)])
    flows = metrics.cluster.contingency_matrix(incumbent_labels, labels)
    moved = 1 - flows[optimize.linear_sum_assignment(flows, maximize=True)].sum() / len(labels)
    return np.log1p(foresight / 0.05) + 0.24 * separation - 2 * max(0, floor - separation) - 0.1 * moved


def fit_candidate(customers, examples, incumbent):
    """The most promising of a fresh start, a warm one, and a warm one with its smallest segment put in its largest."""
    place = placing(customers, examples)
    points = place(customers[:FITTED])
    fits = [kmeans(points)]
    if not incumbent:
        return Model(place, fits[0])
    old, space = incumbent.label(customers[:FITTED]), behaviour(customers, FITTED)
    members = sorted((points[old == label] for label in np.unique(old)), key=len)
    means = [group.mean(0) for group in members]
    fits += [kmeans(points, means), kmeans(points, [members[-1][0], *means[1:]])]
    floor = separation_floor(space)
    return Model(
        place, max(fits, key=lambda f: reward(f.labels_, old, space[:RANKED], floor, f.labels_, points[:, -1]))
    )


def judge(contenders, customers, before, spend):
    """Each one's reward on a window that it has not seen. The first is the incumbent."""
    space = behaviour(customers, SEPARATED)
    floor, labels = separation_floor(space), [model.label(customers[: JUDGED // 2]) for model in contenders]
    marks = zip(contenders, labels, strict=True)
    return [reward(now, labels[0], space, floor, model.label(before), spend) for model, now in marks], labels[0]


def profiles(customers, labels):
    return [np.quantile(customers[: len(labels)][labels == k][:400], [0.25, 0.5, 0.75], axis=0) for k in set(labels)]


def explain(rows, labels):
    forest = ensemble.RandomForestClassifier(20, random_state=1).fit(rows, labels)
    return forest.feature_importances_, decomposition.PCA(2).fit_transform(rows)


def same_work(table, sample_orders):
    """Segue's steps at each window: drift, the gate, the last loser in hindsight, profiles, a forecast and a candidate.

    It does less in two ways: k-means stands in for shaping the borders, and only the last model is explained.
    """
    contenders, examples, verdicts, earlier = [], [], [], None
    for window in windows(table, sample_orders):
        everyone, present = logs(window, FEATURES), window["frequency"] > 0
        customers = everyone[present]
        if contenders:
            before, spend = earlier[0][earlier[1]], np.log1p(window["spend_30d"][earlier[1]])
            examples = [(before, spend), *examples[:11]]
            pairs = [(before[:WATCHED, column], customers[:WATCHED, column]) for column in DRIFTING]
            drift = [(stats.ks_2samp(*two, method="asymp"), stats.wasserstein_distance(*two)) for two in pairs]
            rewards, labels = judge(contenders, customers, before[:JUDGED], spend[:JUDGED])
            verdicts.append((drift, rewards, profiles(customers, labels)))
            winner = contenders.pop(np.argmax(rewards[:2]))
            contenders = [winner, fit_candidate(customers, examples, winner), *contenders[:1]]
        else:
            contenders = [fit_candidate(customers, examples, None)]
        earlier = everyone, present
    explain(customers[:EXPLAINED], contenders[0].label(customers[:EXPLAINED]))
    return contenders[0].label(logs(table, FEATURES))


FORMS = {"same work": same_work, "silhouette gate": by_silhouette, "one fit": one_fit}
