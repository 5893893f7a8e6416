"""The study's recipes and protocol, and its replay against pandas and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import cluster, metrics, preprocessing
from studies.selective_updating import effects, recipes, tables, tracks
from studies.selective_updating.protocol import Stream
from tools.datasets import needs_public_data
from tools.paths import DATA


@pytest.fixture(scope="module")
def lines():
    rng = np.random.default_rng(0)
    orders = 4000
    customer = (400 * rng.random(orders) ** 2).astype(int)
    time = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(300 * 24, size=orders), unit="h")
    order = rng.integers(orders, size=10_000)
    columns = customer[order], order, time[order], rng.integers(4, 9, len(order)), rng.uniform(5, 50, len(order))
    return recipes.lines(*columns)


def test_instacart_times_are_rebuilt_from_gaps():
    orders = pd.DataFrame(
        [(11, 1, 2, 7, 15), (10, 1, 1, 8, None), (20, 2, 1, None, None)],
        columns=["order_id", "user_id", "order_number", "order_hour_of_day", "days_since_prior_order"],
    )
    lines = recipes.instacart(orders, pd.DataFrame({"order_id": [11, 10, 10, 20], "add_to_cart_order": [1, 2, 1, 1]}))
    assert list(lines.order_id) == [20, 10, 10, 11]
    assert list(lines.time.dt.strftime("%F %H")) == ["2017-01-01 00", "2017-01-01 08", "2017-01-01 08", "2017-01-16 07"]


def test_ta_feng_baskets_are_customer_days():
    rows = pd.DataFrame(
        [("2000-11-01", 1, 2, 50), ("2000-11-01", 1, 1, 10), ("2000-11-01", 2, 1, 10), ("2000-11-02", 1, 1, 10)],
        columns=["TRANSACTION_DT", "CUSTOMER_ID", "AMOUNT", "SALES_PRICE"],
    )
    assert recipes.ta_feng(rows).order_id.nunique() == 3
    assert recipes.ta_feng(rows, baskets=False).order_id.nunique() == 4
    assert recipes.ta_feng(rows).unit_price[0] == 25


@needs_public_data
def test_olist_has_the_published_row_count():
    assert len(recipes.olist(*recipes.DATA_SETS["olist"].read(DATA / "olist"))) == 110_197


def test_the_bootstrap_gives_the_published_interval_from_the_published_seeds():
    interval = effects.bootstrap_interval([0.386071, 0.397450, 0.346127, 0.361716, 0.323636])
    assert interval == pytest.approx((0.340248, 0.385752), abs=1e-6)


def test_schedules(lines):
    stream = Stream(lines)
    rows, times = stream.equal_rows(), stream.equal_times()
    assert np.histogram(stream.time, rows.cuts)[0] == pytest.approx([4000] + [750] * 8, abs=12)
    assert len(set(np.diff(times.cuts))) == 1
    assert times.cuts[times.initial] == rows.cuts[1]
    assert times.cuts[0] >= stream.time[0] and times.cuts[-1] > stream.time[-1]


def test_drift_reaches_only_its_batches_and_customers(lines):
    stream = Stream(lines)
    schedule = stream.equal_rows()
    batch = np.searchsorted(schedule.cuts, stream.time, side="right") - 1

    def ratios(scenario):
        return pd.Series(stream.amounts(schedule, scenario, 0) / (stream.quantity * stream.price))

    full = 0.70 * 0.75
    assert list(ratios("recurring").groupby(batch).mean()) == pytest.approx(
        [1, 1, 1, full, full, 1, full, full, 1], abs=0.02
    )
    assert ratios("gradual")[batch == 4].mean() == pytest.approx(0.85 * 0.875, abs=0.02)
    assert list(ratios("local") != 1) == list(stream.local & (batch >= 3))
    assert lines.customer_id[stream.local].nunique() / lines.customer_id.nunique() == pytest.approx(0.2, abs=0.05)


@pytest.mark.parametrize("form", ["same-snapshot", "disjoint"])
def test_static_birch_scores_as_in_pandas_and_scikit_learn(lines, form):
    stream, local = Stream(lines), form == "disjoint"
    schedule = stream.equal_times() if local else stream.equal_rows()
    rows = lines.assign(time=stream.time, amount=stream.amounts(schedule, "abrupt", 0))

    def features(start, end):
        groups = rows[(rows.time < end) & ((rows.time >= start) | (not local))].groupby("customer_id")
        return np.log1p(
            np.column_stack([(end - groups.time.max()) / 864e5, groups.order_id.nunique(), groups.amount.sum()])
        )

    windows = [features(*bounds) for bounds in zip(schedule.cuts, schedule.cuts[1:], strict=False)]
    initial = np.concatenate(windows[: schedule.initial])
    scale = preprocessing.StandardScaler().fit(initial).transform
    # With every point its own subcluster, the order of the customers does not matter.
    peer = cluster.Birch(threshold=1e-4, n_clusters=3).fit(scale(initial))
    expected = [metrics.silhouette_score(scale(w), peer.predict(scale(w))) for w in windows[schedule.initial :]]
    settings = [*tracks.Track(form, "birch", "static").settings(), "model.k=3 model.birch.threshold=0.0001"]
    verdicts, _ = tracks.replay(stream, schedule, "abrupt", 0, len(lines), [settings])
    assert list(verdicts.incumbent[1:]) == pytest.approx(expected, abs=1e-5)


def test_a_run_follows_the_protocol_and_fills_every_table(lines):
    verdicts = tracks.run_seed(Stream(lines), recipes.PUBLISHED, 200, 0)
    updates = verdicts[verdicts.eligible & (verdicts.accepted == 1) & (verdicts.form == "same-snapshot")]
    assert set(updates[updates.policy == "periodic"].batch) == {4}
    assert "static" not in set(updates.policy)
    judged = verdicts.query(
        "form == 'same-snapshot' and eligible and judged == 1 and weights == 'agreement_weight=0.02'"
    )
    passes = 0.85 * (judged.candidate - judged.incumbent) > 0.02 * (1 - judged.ari) + 0.00025
    assert 0 < passes.sum() < len(judged)
    assert list(judged.accepted == 1) == list(passes)
    assert list(judged.score) == list(judged.candidate.where(passes, judged.incumbent))
    assert judged.next_gain.notna().all()

    river = pd.DataFrame({"data": ["Olist"], "method": "CluStream", "scenario": "natural", "score": 0.25})
    report = tables.report(verdicts.assign(data="Olist"), river)
    assert all(f"### Table {number}:" in report for number in range(5, 11))
    assert "nan" not in report
